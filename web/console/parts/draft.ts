// What was typed into a form and not saved. It is kept in the browser's tab, so it outlasts a reload and a session.
import { current } from '../api.ts';

export interface Draft {
  /** Every value of each edited field, by its name. */
  typed: Record<string, string[]>;
  /** What was stored for those fields when the typing began. */
  base: Record<string, unknown>;
}

const fieldsOf = (form: HTMLFormElement) =>
  Array.from(form.querySelectorAll<HTMLInputElement>('input[name], textarea[name], select[name]'));

function isEdited(field: HTMLInputElement | HTMLSelectElement): boolean {
  if (field instanceof HTMLSelectElement) {
    const options = Array.from(field.options);
    return !(options.find((option) => option.defaultSelected) ?? options[0])?.selected;
  }
  return field.value !== field.defaultValue || field.checked !== field.defaultChecked;
}

export const editedNames = (form: HTMLFormElement): string[] =>
  fieldsOf(form)
    .filter(isEdited)
    .map(({ name }) => name);

/** Tells a form from all others: who is typing, on which page, in which section, about which record. */
export function draftKey(form: HTMLFormElement, { id, client_id }: { id?: unknown; client_id?: unknown }): string {
  const page = location.hash.split(/[/?]/).slice(1, 3);
  const section = form.closest('section')?.ariaLabel;
  const names = fieldsOf(form).map(({ name }) => name);
  return JSON.stringify(['draft', current.session?.developer_id, page, section, id ?? client_id, [...new Set(names)]]);
}

/** Stores the form's edits, or forgets them if there are none. Returns whether there are any. */
export function keepDraft(key: string, form: HTMLFormElement, base: Draft['base']): boolean {
  const [data, names] = [new FormData(form), editedNames(form)];
  const typed = Object.fromEntries(names.map((name) => [name, data.getAll(name).map(String)]));
  try {
    if (names.length === 0) sessionStorage.removeItem(key);
    else sessionStorage.setItem(key, JSON.stringify({ typed, base }));
  } catch {
    // Storage is full or turned off. The form itself still holds the text.
  }
  return names.length > 0;
}

/** Puts a stored draft back into its form. */
export function restoreDraft(key: string, form: HTMLFormElement): Draft | undefined {
  let draft: Draft | undefined;
  try {
    draft = JSON.parse(sessionStorage.getItem(key) ?? 'null') ?? undefined;
  } catch {
    return undefined;
  }
  for (const field of fieldsOf(form)) {
    const values = draft?.typed[field.name];
    if (!values) continue;
    if (field.type === 'checkbox' || field.type === 'radio') field.checked = values.includes(field.value);
    else field.value = values[0] ?? '';
  }
  return draft;
}
