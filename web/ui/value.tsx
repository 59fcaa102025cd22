import { Fragment } from 'preact';
import type { Label } from '../../src/protocol/calls.ts';
import type { Json } from '../../src/util/json.ts';
import { asObject } from './json.ts';
import { Verbatim } from './verbatim.tsx';

/** Deeper than this, indents would leave no room for the values, so the rest is shown as JSON. */
const MAX_DEPTH = 4;
const LONG_TEXT_CHARS = 80;

/** Text that could be taken for a value of another type, or whose ends would not show. */
const NEEDS_QUOTES = /^$|^[\s"[{]|\s$|^(true|false|null|-?\d[\d.e+-]*)$/;

function fieldsOf(value: Json): [string, Json][] {
  if (Array.isArray(value)) return value.map((item, index) => [`${index + 1}.`, item]);
  return Object.entries(asObject(value));
}

const isBlock = (value: Json) =>
  typeof value === 'string' ? value.length > LONG_TEXT_CHARS || value.includes('\n') : fieldsOf(value).length > 0;

const quoted = (text: string) => (NEEDS_QUOTES.test(text) ? `"${text}"` : text);

interface ValueProps {
  value: Json;
  label?: Label;
  /** Words a name that `label` has no title for. */
  titleOf?(name: string): string;
  depth?: number;
}

/** Any JSON in readable form, whole. */
export function Value({ value, label, titleOf = String, depth = 0 }: ValueProps) {
  if (label?.text) return <Verbatim text={label.text} />;
  if (typeof value === 'string') return <Verbatim text={quoted(value)} />;
  const fields = depth < MAX_DEPTH ? fieldsOf(value) : [];
  if (fields.length === 0) return <Verbatim text={JSON.stringify(value)} />;
  const isList = Array.isArray(value);
  return (
    <dl class="fields">
      {fields.map(([name, field], index) => {
        const own = label?.fields?.[isList ? index : name];
        const layout = !isList && isBlock(own?.text ?? field) ? 'block' : undefined;
        return (
          <Fragment key={name}>
            <dt class={layout}>
              <Verbatim text={own?.title ?? (isList ? name : quoted(titleOf(name)))} />
            </dt>
            <dd class={layout}>
              <Value value={field} label={own} titleOf={titleOf} depth={depth + 1} />
            </dd>
          </Fragment>
        );
      })}
    </dl>
  );
}
