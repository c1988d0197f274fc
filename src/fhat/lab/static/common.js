// What every page's script needs: making elements, asking the server, saying what went wrong, and the copy button.

export const $ = (id) => document.getElementById(id);
export const all = (selector) => [...document.querySelectorAll(selector)];

/** A new element. Strings among its children become text, never markup. */
export function tag(name, properties, ...children) {
  const element = Object.assign(document.createElement(name), properties);
  element.append(...children);
  return element;
}

/** The server's JSON reply. A refusal throws an Error that holds the server's own words. */
export async function ask(address, options) {
  let reply;
  try {
    reply = await fetch(address, options);
  } catch {
    throw new Error("The lab is not answering. If it has stopped, start it again with: fhat lab");
  }
  const body = await reply.json().catch(() => ({}));
  if (!reply.ok) throw new Error(body.error ?? `The lab could not do that (error ${reply.status}).`);
  return body;
}

/** Shows an error in `place`, or with null hides it, along with any `frame` around it. */
export function say(place, error, frame = place) {
  place.textContent = error?.message ?? "";
  frame.hidden = !error;
}

export const complain = (error) => say($("problem"), error, $("problem").parentElement);

/**
 * Wraps `work` so that runs never overlap, and calls made during one run lead to just one more.
 * With one request in flight at a time, an old reply cannot arrive after a newer one.
 */
export function oneAtATime(work) {
  let running = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    while (wanted) {
      wanted = false;
      await work().catch(complain);
    }
    running = false;
  };
}

$("copy")?.addEventListener("click", async () => {
  await navigator.clipboard.writeText($("python").textContent);
  $("copy").textContent = "Copied";
  setTimeout(() => ($("copy").textContent = "Copy"), 1500);
});
