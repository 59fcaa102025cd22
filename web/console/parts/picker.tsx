import { useEffect, useId, useState } from 'preact/hooks';
import type { Page } from '../../../src/protocol/page.ts';
import { Verbatim } from '../../ui/verbatim.tsx';
import { api, withQuery } from '../api.ts';
import { setQuery } from '../route.ts';

const SUGGESTIONS = 8;
const TYPING_PAUSE_MS = 150;

interface Match {
  id?: string;
  client_id?: string;
  name?: string;
}

interface PickerProps {
  label: string;
  name: string;
  value?: string;
  /** The search that suggests values. Without one, this is a plain field. */
  route?: string;
}

const idOf = ({ id, client_id }: Match) => id ?? client_id ?? '';

/** A filter that takes an id, and finds it from any part of the id or of the name. */
export function Picker({ label, name, value = '', route }: PickerProps) {
  const id = useId();
  /** Undefined unless the field has the focus. */
  const [typed, setTyped] = useState<string>();
  const [found, setFound] = useState<{ text: string; matches: Match[] }>();
  const text = (typed ?? value).trim();
  const isIdle = typed === undefined && !text;
  useEffect(() => {
    if (!route || isIdle) return setFound(undefined);
    let wanted = true;
    const search = () =>
      api<Page<Match>>('GET', withQuery(route, { text, limit: SUGGESTIONS })).then(
        ({ data }) => wanted && setFound({ text, matches: data }),
        // The filter works without suggestions, and the list below it reports the failure.
        () => {},
      );
    const timer = setTimeout(search, TYPING_PAUSE_MS);
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [route, text, isIdle]);

  const matches = found?.matches ?? [];
  const isApplied = text && text === value.trim() && found?.text === text;
  const exact = matches.find((match) => idOf(match) === text);
  const [closest] = matches;
  return (
    <div class="field">
      <label for={id}>{label}</label>
      <input
        id={id}
        name={name}
        list={`${id}-options`}
        defaultValue={value}
        autocomplete="off"
        spellcheck={false}
        onFocus={({ currentTarget }) => setTyped(currentTarget.value)}
        onInput={({ currentTarget }) => setTyped(currentTarget.value)}
        onBlur={() => setTyped(undefined)}
      />
      <datalist id={`${id}-options`}>
        {matches.map((match) => (
          // A browser hides an option that lacks the typed text, as one does that matched without its accents.
          <option key={idOf(match)} value={idOf(match)} label={labelOf(match, text)} />
        ))}
      </datalist>
      {isApplied && exact?.name && (
        <p class="muted">
          <Verbatim text={exact.name} />
        </p>
      )}
      {isApplied && !exact && closest && (
        <p class="muted">
          Did you mean{' '}
          <button type="button" class="link" onClick={() => setQuery({ [name]: idOf(closest) })}>
            <Verbatim text={closest.name ?? idOf(closest)} />
          </button>
          ?
        </p>
      )}
    </div>
  );
}

function labelOf(match: Match, text: string): string | undefined {
  const hasText = `${idOf(match)} ${match.name}`.toLowerCase().includes(text.toLowerCase());
  return hasText ? match.name : `${match.name ?? ''} (${text})`;
}
