// What the page says over the picture. Names and messages may come from anywhere, so they are only ever set as text.

/** @typedef {{ subject: string, severity: string, message: string }} Note */

/**
 * @param {string} selector
 * @returns {HTMLElement}
 */
export function element(selector) {
  return /** @type {HTMLElement} */ (document.querySelector(selector));
}

/**
 * Shows what is being done, or with `null` that nothing is.
 * @param {string | null} activity
 * @param {number} [share] From 0 to 1, if it is known.
 */
export function showProgress(activity, share) {
  element('#loading').hidden = activity === null;
  element('#loading span').textContent = activity;
  if (share === undefined) element('progress').removeAttribute('value');
  else element('progress').setAttribute('value', String(share));
}

/** @param {unknown} cause An error or a message; `null` takes the last away. */
export function showFailure(cause) {
  element('#failure').hidden = cause === null;
  element('#failure pre').textContent = cause instanceof Error ? cause.message : String(cause ?? '');
}

let listed = '';

/** @param {Note[]} notes They are unfolded if something is missing from the picture. */
export function showNotes(notes) {
  if (listed === JSON.stringify(notes)) return;
  listed = JSON.stringify(notes);
  const items = notes.map(({ subject, severity, message }) =>
    Object.assign(document.createElement('li'), { className: severity, textContent: `${subject}: ${message}` }),
  );
  element('#notes ul').replaceChildren(...items);
  element('#notes summary').textContent = notes.length === 1 ? '1 note' : `${notes.length} notes`;
  element('#notes').hidden = notes.length === 0;
  if (notes.some((note) => note.severity === 'error')) element('#notes').setAttribute('open', '');
}

element('#failure button').addEventListener('click', () => showFailure(null));
