"""An Anki deck. Anki updates a note on import if its GUID and note type match and the new one is newer."""

from collections.abc import Iterable
from io import BytesIO

import genanki

from fhat.practice.exports.paper import template
from fhat.practice.question import Card

# Changing these numbers, or the note type's fields, would stop decks already imported from updating.
_DECK, _NOTE_TYPE = 1_718_281_828, 1_314_159_265


def anki(cards: Iterable[Card]) -> bytes:
    note_type = genanki.Model(
        _NOTE_TYPE,
        "fhat card",
        fields=[{"name": "Front"}, {"name": "Back"}],
        templates=[{"name": "Recall", "qfmt": "{{Front}}", "afmt": '{{FrontSide}}<hr id="answer">{{Back}}'}],
        css=".card { max-width: 34em; margin: 1em auto; font: 20px/1.5 sans-serif; text-align: center; }",
    )
    deck, lines = genanki.Deck(_DECK, "Statistical learning (fhat)"), template("parts.html").module.lines
    for place, card in enumerate(cards):
        fields = [str(lines(card.front)), str(lines(card.back))]
        tag = "fhat::" + "-".join(card.topic.split())
        guid = genanki.guid_for("fhat", card.key)
        deck.add_note(genanki.Note(note_type, fields, tags=[tag], guid=guid, due=place))
    package = BytesIO()
    genanki.Package(deck).write_to_file(package)
    return package.getvalue()
