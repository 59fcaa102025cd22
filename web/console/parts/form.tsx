import type { ComponentChildren, ComponentProps, Ref } from 'preact';
import { useId } from 'preact/hooks';
import { Button, Callout, defaultSelectedProp } from '../../ui/controls.tsx';
import { useAction } from '../data.ts';

interface FormProps {
  submit?: string;
  look?: 'primary' | 'danger';
  /** The status shown after a successful submit. */
  done?: string;
  /** The status shown until then. */
  status?: string;
  element?: Ref<HTMLFormElement>;
  extraActions?: ComponentChildren;
  onSubmit(fields: Record<string, string>, data: FormData, event: SubmitEvent): unknown;
  onEdit?(form: HTMLFormElement): void;
  children?: ComponentChildren;
}

/** The API names a wrong field by its key. This marks that field, and calls it by its label. */
export function markInvalidFields(form: HTMLFormElement, message: string): string {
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
  status,
  element,
  extraActions,
  onSubmit,
  onEdit,
  children,
}: FormProps) {
  const action = useAction();
  async function send(form: HTMLFormElement, event: SubmitEvent) {
    const data = new FormData(form);
    for (const field of Array.from(form.elements)) field.ariaInvalid = null;
    try {
      await onSubmit(Object.fromEntries(data) as Record<string, string>, data, event);
    } catch (error) {
      throw new Error(markInvalidFields(form, (error as Error).message));
    }
  }
  return (
    <form
      ref={element}
      class="form"
      onInput={({ currentTarget }) => {
        action.clear();
        onEdit?.(currentTarget);
      }}
      onReset={action.clear}
      onSubmit={(event) => {
        const form = event.currentTarget;
        event.preventDefault();
        void action.run(() => send(form, event));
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
          {status ?? (action.done && done)}
        </span>
      </div>
    </form>
  );
}

type FieldProps = Pick<
  ComponentProps<'input'>,
  'required' | 'readOnly' | 'placeholder' | 'maxLength' | 'min' | 'step'
> & {
  label: string;
  name: string;
  hint?: string;
  value?: string | number | null;
  type?: 'text' | 'password' | 'number' | 'search' | 'date' | 'time';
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
