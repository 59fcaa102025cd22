import { ASK_REASONS } from '../../src/protocol/approvals.ts';
import type { CallView } from '../../src/protocol/calls.ts';
import { hasWarning } from '../../src/sdk/client/index.ts';
import { readable } from '../../src/util/text.ts';
import { Callout } from '../ui/controls.tsx';
import { Verbatim } from '../ui/verbatim.tsx';
import { useChatContext } from './context.ts';

/** Why a card asks. Outsiders choose the names of what was read, so each stands apart from Turnpike's own words. */
export function CardReason({ call }: { call: CallView }) {
  const { t } = useChatContext();
  const { reason = 'write', untrustedText, choices } = call;
  const text = (
    <>
      {t.code(`reason.${reason}`, ASK_REASONS[reason] ?? call.explanation)}
      {untrustedText && ` ${t(choices?.includes('always_allow') ? 'willStillAsk' : 'hasRead')}`}
      {untrustedText?.map((name) => (
        <span key={name} class="was-read">
          <Verbatim text={name.replace(/^\S+(?= \()/, readable)} />
        </span>
      ))}
    </>
  );
  return hasWarning(call) ? <Callout tone="warning">{text}</Callout> : <p class="muted">{text}</p>;
}
