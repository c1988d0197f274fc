"""The program that `rendering` runs. It reads pickled orders for vl-convert, and answers each in turn."""

import os
import pickle

import vl_convert


def main() -> None:
    orders, replies = os.fdopen(0, "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever the library prints must not land among the replies
    vl_convert.vegalite_to_svg({"mark": "point"})  # loads the engine before the first order comes
    while orders.peek(1):
        form, specification, options = pickle.load(orders)
        try:
            reply = getattr(vl_convert, f"vegalite_to_{form}")(specification, **options)
        except ValueError as error:
            reply = error
        pickle.dump(reply, replies)
        replies.flush()


if __name__ == "__main__":
    main()
