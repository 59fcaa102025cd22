import type { ComponentChildren, ComponentProps } from 'preact';
import { useId, useLayoutEffect, useRef } from 'preact/hooks';
import { Button, Callout, defaultSelectedProp } from '../../ui/controls.tsx';
import { useAction } from '../data.ts';
import { setQuery } from '../route.ts';

interface FormProps {
  submit?: string;
  look?: 'primary' | 'danger';
  /** The status shown after a successful submit. */
  done?: string;
  extraActions?: ComponentChildren;
  onSubmit(fields: Record<string, string>, data: FormData): unknown;
  children?: ComponentChildren;
}

/** The API names a wrong field by its key. This marks that field, and calls it by its label. */
function markInvalidFields(form: HTMLFormElement, message: string): string {
  return message.replace(/(?<=^|; )(?:\w+\.)?(\w+)(?:\[(\d+)\])?: /g, (whole, name, index, offset) => {
    const field = form.elements.namedItem(name);
    if (!(field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement)) return whole;
    field.ariaInvalid = 'true';
    if (offset === 0) field.focus();
    return `${field.labels?.[0]?.textContent}${index ? `, number ${Number(index) + 1}` : ''}: `;
  });
}

export function Form({
  submit = 'Save',
  look = 'primary',
  done = 'Saved',
  extraActions,
  onSubmit,
  children,
}: FormProps) {
  const action = useAction();
  async function send(form: HTMLFormElement) {
    const data = new FormData(form);
    for (const field of Array.from(form.elements)) field.ariaInvalid = null;
    try {
      await onSubmit(Object.fromEntries(data) as Record<string, string>, data);
    } catch (error) {
      throw new Error(markInvalidFields(form, (error as Error).message));
    }
  }
  return (
    <form
      class="form"
      onInput={action.clear}
      onSubmit={(event) => {
        const form = event.currentTarget;
        event.preventDefault();
        void action.run(() => send(form));
      }}
    >
      {children}
      {action.error && <Callout tone="danger">{action.error}</Callout>}
      <div class="row">
        <Button type="submit" look={look} aria-disabled={action.busy}>
          {submit}
        </Button>
        {extraActions}
        <span class="muted" role="status">
          {action.done && done}
        </span>
      </div>
    </form>
  );
}

type FieldProps = Pick<ComponentProps<'input'>, 'required' | 'readOnly' | 'placeholder' | 'maxLength' | 'min'> & {
  label: string;
  name: string;
  hint?: string;
  value?: string | number | null;
  type?: 'text' | 'password' | 'number' | 'search' | 'datetime-local';
  /** Makes it a text area. */
  rows?: number;
  options?: [value: string, label: string][];
};

export function Field({ label, hint, value, type = 'text', rows, options, ...rest }: FieldProps) {
  const id = useId();
  const shared = { id, 'aria-describedby': hint && `${id}-hint`, autocomplete: 'off', spellcheck: false, ...rest };
  const text = String(value ?? '');
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {options ? (
        <select id={id} name={rest.name}>
          {options.map(([choice, humanize]) => (
            <option key={choice} value={choice} {...defaultSelectedProp(choice === text)}>
              {humanize}
            </option>
          ))}
        </select>
      ) : rows ? (
        <textarea {...shared} rows={rows} defaultValue={text} />
      ) : (
        <input {...shared} type={type as 'text'} defaultValue={text} />
      )}
      {hint && (
        <p id={`${id}-hint`} class="muted">
          {hint}
        </p>
      )}
    </div>
  );
}

/** A filter form whose values are kept in the URL. It applies on every key if `live`, or else on change. */
export function Filters({ live, children }: { live?: boolean; children: ComponentChildren }) {
  const apply = (form: HTMLFormElement) => setQuery(Object.fromEntries(new FormData(form)) as Record<string, string>);
  const fields = useRef<HTMLFormElement>(null);
  // A link can change the address too, and the fields must then follow it.
  useLayoutEffect(() => {
    if (!fields.current?.matches(':focus-within')) fields.current?.reset();
  });
  return (
    <form
      ref={fields}
      class="filters"
      role="search"
      onInput={({ currentTarget }) => live && apply(currentTarget)}
      onChange={({ currentTarget }) => apply(currentTarget)}
      onSubmit={(event) => event.preventDefault()}
    >
      {children}
    </form>
  );
}
