import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Callout } from '../../ui/controls.tsx';
import { setQuery } from '../route.ts';

/** A browser reports half a date as no date, which would widen the filter without a word. */
function unfinishedIn(form: HTMLFormElement): string | undefined {
  const field = Array.from(form.querySelectorAll('input')).find((field) => {
    const time = form.elements.namedItem(`${field.name}_time`) as HTMLInputElement | null;
    return field.validity.badInput || (time?.value && !field.value);
  });
  return field && `${field.labels?.[0]?.textContent}: finish or clear this ${field.type}.`;
}

/** The state of a filter form whose values are kept in the URL. */
export function useFilters() {
  const form = useRef<HTMLFormElement>(null);
  const applied = useRef(location.hash);
  const [problem, setProblem] = useState<string>();
  // A link or the Back button can change the address too, and the fields must then follow it.
  useLayoutEffect(() => {
    if (applied.current === location.hash) return;
    applied.current = location.hash;
    form.current?.reset();
    setProblem(undefined);
  });

  /** Puts the fields' present values in the URL and returns them, unless one is unfinished. */
  function apply(): Record<string, string> | undefined {
    if (!form.current) return undefined;
    const unfinished = unfinishedIn(form.current);
    setProblem(unfinished);
    if (unfinished) return undefined;
    const values = Object.fromEntries(new FormData(form.current)) as Record<string, string>;
    setQuery(values);
    applied.current = location.hash;
    return values;
  }
  return { form, problem, apply };
}

interface FiltersProps {
  filters: ReturnType<typeof useFilters>;
  /** Applies on every key, and not only when a field is finished. */
  live?: boolean;
  children: ComponentChildren;
}

export function Filters({ filters: { form, problem, apply }, live, children }: FiltersProps) {
  return (
    <>
      <form
        ref={form}
        class="filters"
        role="search"
        onInput={() => live && apply()}
        onChange={apply}
        // Typing or clearing half a date sends no change event.
        onFocusOut={({ currentTarget }) => (problem || unfinishedIn(currentTarget)) && apply()}
        onSubmit={(event) => event.preventDefault()}
      >
        {children}
      </form>
      {problem && <Callout tone="danger">{problem}</Callout>}
    </>
  );
}
