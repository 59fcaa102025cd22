import { useId } from 'preact/hooks';
import type { Field } from '../../src/sdk/client/index.ts';
import { defaultSelectedProp } from '../ui/controls.tsx';
import { useCardContext } from './context.ts';

const INPUT_TYPES = { email: 'email', uri: 'url', date: 'date', 'date-time': 'datetime-local' };

/** The field's value from what its inputs hold. Null leaves it empty, whatever its default. */
export function readField({ type, format, required, options }: Field, held: string[]) {
  const [text] = held;
  if (type === 'boolean') return Boolean(text);
  if (type === 'array') return text || required ? held.map((index) => options?.[Number(index)]?.value) : null;
  if (!text) return null;
  if (options) return options[Number(text)]?.value;
  if (format === 'date-time') return new Date(text).toISOString();
  return type === 'string' ? text : Number(text);
}

/** The input for a date and time takes the device's own time, without a zone. */
function localTime(text: string): string {
  const date = new Date(text);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

/** `name` is generated, because a server-chosen name could trigger autofill or shadow a property of the form. */
export function FieldInput({ field, name }: { field: Field; name: string }) {
  const { t } = useCardContext();
  const id = useId();
  const { type, title, description, format, options, required, min, max, default: preset } = field;
  const described = { name, 'aria-describedby': description && id };
  const help = description && (
    <small id={id} class="muted">
      {description}
    </small>
  );
  const isPreset = (value: string | boolean) => [preset].flat().includes(value);
  const checkbox = (text: string, value: string | boolean, index = 0) => (
    <label key={index} class="tick">
      <input type="checkbox" {...described} value={index} defaultChecked={isPreset(value)} />
      {text}
    </label>
  );
  const caption = [title, !required && <span key="optional" class="muted">{` ${t('optional')}`}</span>];

  if (type === 'array') {
    return (
      <fieldset class="field">
        <legend>{caption}</legend>
        {options?.map((option, index) => checkbox(option.title, option.value, index))}
        {help}
      </fieldset>
    );
  }
  const kind =
    type === 'string'
      ? { type: format ? INPUT_TYPES[format] : 'text', minLength: min }
      : { type: 'number', min, max, step: type === 'number' ? 'any' : 1 };
  const text = preset === undefined ? '' : format === 'date-time' ? localTime(String(preset)) : String(preset);
  return (
    <div class="field">
      {type === 'boolean' ? (
        checkbox(title, true)
      ) : (
        <>
          <label for={id + name}>{caption}</label>
          {options ? (
            <select id={id + name} {...described} required={required}>
              <option value="" />
              {options.map((option, index) => (
                <option key={index} value={index} {...defaultSelectedProp(isPreset(option.value))}>
                  {option.title}
                </option>
              ))}
            </select>
          ) : (
            <input id={id + name} {...described} {...(kind as object)} required={required} defaultValue={text} />
          )}
        </>
      )}
      {help}
    </div>
  );
}
