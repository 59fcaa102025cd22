import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Button } from '../../ui/controls.tsx';
import { Verbatim } from '../../ui/verbatim.tsx';
import { ConflictError } from '../api.ts';
import { humanize } from '../format.ts';
import { draftKey, editedNames, keepDraft, restoreDraft } from './draft.ts';
import { DefinitionList } from './facts.tsx';
import { Form } from './form.tsx';

/** Values in the API's form, by the name of their field. */
export type Values = Record<string, unknown>;

interface EditFormProps {
  /** The record that the fields show. */
  stored: object;
  /** Turns what was typed into the API's values. By default the text is sent as it is. */
  read?(fields: Record<string, string>, data: FormData): Values;
  /** Must refuse the changes unless their fields still have the `expected` values. */
  save(changes: Values, expected: Values): Promise<unknown>;
  /** Reads the record again. */
  reload(): void;
  children: ComponentChildren;
}

/** The name of a field in `if_unchanged`, without the object that holds it. */
const fieldName = (path: string): string => path.slice(path.lastIndexOf('.') + 1);

export function StoredValue({ value }: { value: unknown }) {
  const items = [value ?? []].flat().map(String);
  if (items.length === 0) return <span class="muted">None</span>;
  return items.map((item) => (
    <div key={item}>
      <Verbatim text={item} />
    </div>
  ));
}

const labelOf = (form: HTMLFormElement, name: string): string =>
  (form.elements.namedItem(name) as HTMLInputElement | null)?.labels?.[0]?.textContent ?? humanize(name);

const contentOf = (form: HTMLFormElement) => JSON.stringify(Array.from(new FormData(form)));

/**
 * A form for a stored record. It sends only the edited fields, and replaces nobody's change unless told to.
 * Edits that are not saved are there when the form is opened again.
 */
export function EditForm({ stored, read = (fields) => fields, save, reload, children }: EditFormProps) {
  /** The record as it was shown when the typing began. The page may have loaded a newer one since. */
  const base = useRef<Values | undefined>(undefined);
  const [theirs, setTheirs] = useState<{ name: string; label: string; value: unknown }[]>([]);
  const element = useRef<HTMLFormElement>(null);
  const key = useRef('');
  const [unsaved, setUnsaved] = useState(false);
  const noteEdits = (form: HTMLFormElement) => setUnsaved(keepDraft(key.current, form, base.current ?? {}));

  useLayoutEffect(() => {
    const form = element.current as HTMLFormElement;
    key.current = draftKey(form, stored);
    const draft = restoreDraft(key.current, form);
    if (!draft) return;
    // The fields that were not edited now show the record as it is today.
    base.current = {
      ...stored,
      ...Object.fromEntries(Object.keys(draft.typed).map((name) => [name, draft.base[name]])),
    };
    noteEdits(form);
  }, []);

  function discard() {
    const form = element.current as HTMLFormElement;
    base.current = undefined;
    if (theirs.length > 0) reload();
    setTheirs([]);
    form.reset();
    noteEdits(form);
    form.querySelector<HTMLElement>('[type=submit]')?.focus();
  }

  async function submit(fields: Record<string, string>, data: FormData, { target, submitter }: SubmitEvent) {
    const form = target as HTMLFormElement;
    const [values, names, sent] = [read(fields, data), editedNames(form), contentOf(form)];
    const pick = (from: Values) => Object.fromEntries(names.map((name) => [name, from[name] ?? null]));
    const replaced = submitter?.hasAttribute('data-replace') ? theirs.map(({ name, value }) => [name, value]) : [];
    try {
      await save(pick(values), pick({ ...(base.current ?? stored), ...Object.fromEntries(replaced) }));
    } catch (error) {
      if (!(error instanceof ConflictError)) throw error;
      const found = Object.entries(error.current).map(([path, value]) => ({ name: fieldName(path), value }));
      const earlier = theirs.filter(({ name }) => names.includes(name) && !found.some((field) => field.name === name));
      setTheirs([...earlier, ...found.map((field) => ({ ...field, label: labelOf(form, field.name) }))]);
      throw new Error('Nothing was saved, because someone else has changed this since you opened it.');
    }
    setTheirs([]);
    // A reset makes the fields follow the record again. It would also erase what was typed during the request.
    const typedOn = contentOf(form) !== sent;
    base.current = typedOn ? { ...base.current, ...pick(values) } : undefined;
    if (!typedOn) form.reset();
    noteEdits(form);
  }

  const inConflict = theirs.length > 0;
  return (
    <Form
      element={element}
      status={unsaved ? 'You have changes to save' : undefined}
      onSubmit={submit}
      onEdit={(form) => {
        base.current ??= { ...stored };
        noteEdits(form);
      }}
      extraActions={
        <>
          {inConflict && (
            <Button type="submit" data-replace>
              Save mine instead
            </Button>
          )}
          {unsaved && (
            <Button look="quiet" onClick={discard}>
              Discard
            </Button>
          )}
        </>
      }
    >
      {children}
      {inConflict && (
        <div class="theirs">
          <h3>What they saved</h3>
          <DefinitionList
            of={Object.fromEntries(
              theirs.map(({ label, value }) => [label, <StoredValue key={label} value={value} />]),
            )}
          />
          <p class="muted">Copy what you want to keep into the fields above. Your text then replaces theirs.</p>
        </div>
      )}
    </Form>
  );
}
