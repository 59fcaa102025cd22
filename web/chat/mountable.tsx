import { type FunctionComponent, render } from 'preact';
import { lateStyles } from '../ui/late-styles.ts';
import { ChatContext, type ChatContextValue } from './context.ts';
import type { Translate, Values } from './strings.ts';

/** Draws or updates a view in the chat element. With no props, removes it. */
export type Mount<Props> = (container: HTMLElement, context: ChatContextValue, props?: Props) => void;

function withEnglish({ code }: Translate, english: Record<string, string>): Translate {
  const translate: Translate<string> = Object.assign(
    (name: string, values?: Values) => code(name as never, english[name] ?? '', values),
    { code },
  );
  return translate;
}

/** Gives the function that turns a component into a view for `OnDemand`, with its file's strings and styles. */
export function mountable(english: Record<string, string>, ...styles: string[]) {
  const addStyles = lateStyles(...styles);
  const contexts = new WeakMap<ChatContextValue, ChatContextValue>();
  return <Props extends object>(View: FunctionComponent<Props>): Mount<Props> =>
    (container, outer, props) => {
      if (!props) return render(null, container);
      addStyles(container);
      // A new context would draw again what a view has memoized.
      const context = contexts.get(outer) ?? { ...outer, t: withEnglish(outer.t, english) };
      contexts.set(outer, context);
      render(
        <ChatContext.Provider value={context}>
          <View {...props} />
        </ChatContext.Provider>,
        container,
      );
    };
}
