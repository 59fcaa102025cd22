import type { AskReason } from '../../src/protocol/approvals.ts';
import type { ClientErrorCode, Notice } from '../../src/sdk/client/index.ts';
import type { ArtifactStringName } from '../artifacts/strings.ts';
import type { CardStringName } from '../cards/strings.ts';
import type { PanelStringName } from '../panels/strings.ts';
import type { ViewStringName } from '../views/strings.ts';

const ENGLISH = {
  heading: 'Assistant',
  open: 'Open the assistant',
  close: 'Close',
  newChat: 'New chat',
  back: 'Back to the chat',
  welcome: 'How can I help?',
  conversation: 'Conversation',
  you: 'You',
  message: 'Message',
  placeholder: 'Ask anything…',
  send: 'Send',
  stop: 'Stop',
  retry: 'Try again',
  continue: 'Continue',
  regenerate: 'Answer again',
  cancel: 'Cancel',
  showMore: 'Show more',
  copy: 'Copy',
  sources: 'Sources',
  copyCode: 'Copy code',
  copied: 'Copied',
  rateUp: 'Good answer',
  rateDown: 'Bad answer',
  comment: 'Comment',
  commentUp: 'What was good? (optional)',
  commentDown: 'What was wrong? (optional)',
  sendComment: 'Send comment',
  noComment: 'No comment',
  feedbackThanks: 'Thank you.',
  feedbackFailed: 'Your feedback was not sent.',
  copyFailed: 'Could not copy',
  edit: 'Edit',
  editedText: 'Edited text',
  editAdvice: 'This replaces what follows. What was already done stays done.',
  sendEdit: 'Send again',
  widen: 'Widen',
  narrow: 'Narrow',
  skipToField: 'Skip to the message field',
  model: 'Model',
  latest: 'Go to the latest message',
  loading: 'Loading…',
  loadFailed: 'This could not be loaded. Check your connection.',
  working: 'Working…',
  thinking: 'Thinking…',
  reasoning: 'Reasoning',
  reconnecting: 'The connection was lost. Reconnecting…',
  stopPending: 'The connection was lost. The answer will be stopped as soon as it is back.',
  answerGoesOn: 'The answer goes on in the conversation.',
  draftKept: 'Your message is still here.',
  draftHeld: 'Your chat is back. Have a look at it, then send your message.',
  retryIn: 'Try again in {seconds} s.',

  attach: 'Attach files',
  attachments: 'Attached files',
  removeFile: 'Remove {name}',
  fileReading: 'Reading…',
  retryFile: 'Try {name} again',
  'file.lost': 'This file could not be kept. Attach it again.',
  'file.too_many': 'The limit is {count} files for one message.',
  'file.encoding': 'Which of these looks right?',
  filesRefused: 'Your message was not sent, because it would lack {names}.',
  sendWithoutFiles: 'Send without',
  fileCut: 'Only its start was read.',

  'answer.stopped': 'You stopped this answer.',
  'answer.interrupted': 'This answer was interrupted.',
  'answer.length': 'This answer reached its length limit.',
  'answer.max_steps': 'The assistant paused after many steps.',
  'answer.missing': 'This message has no answer yet.',

  approvalNeeded: 'Approval needed',
  cardNumber: '{number} of {count}',
  hiddenCharacters: 'The marked codes are characters that are invisible or that reorder text.',
  hasRead: 'It has read:',
  willStillAsk:
    'With Always allow, it will still ask after reading text that an outsider could have written, as it has here:',
  app: 'Third-party app',
  connector: 'Connected service',
  arguments: 'Details',
  result: 'Result',
  resultCut: 'Cut short',
  resultCutFrom: 'The assistant was given only the start of these {length} characters.',
  waitingCards: '{count} actions are waiting',
  approveAll: 'Approve all',
  warnedCards: 'There is a warning on {number} of these {count}.',
  approveAnyway: 'Approve anyway',
  approveCount: 'Approve {count}',
  approveSome: 'Approve {count}, reject {rest}',
  allRows: 'All rows',
  row: 'Row {number}',
  denyAll: 'Reject all',
  'choice.approve': 'Approve',
  'choice.deny': 'Reject',
  'choice.approve_for_chat': 'Allow for this chat',
  'choice.approve_for_task': 'Allow for this task',
  'choice.always_allow': 'Always allow',
  alwaysAllowApp: 'Always allow for everyone',
  'decided.approve': 'Approved',
  'decided.approve_for_chat': 'Allowed for this chat',
  'decided.approve_for_task': 'Allowed for this task',
  'decided.always_allow': 'Always allowed',
  'outcome.running': 'Running',
  'outcome.waiting': 'Waiting',
  'outcome.ok': 'Done',
  'outcome.failed': 'Failed',
  'outcome.denied': 'Rejected',
  'outcome.not_run': 'Not run',
  'outcome.unknown': 'Outcome unknown',
  refused: 'The assistant is not allowed to do this.',
  'refusal.writes_paused': 'Changes through the assistant are paused for now. Nothing was changed.',
  'refusal.tenant_suspended': 'The assistant is suspended for this account.',
  'refusal.visitor_revoked': 'You no longer have access to the assistant.',
  'refusal.app_unavailable': 'This app has been removed or suspended.',
  'refusal.hook_failed': 'A check that must come first has failed. Nothing was changed.',
  unknownAdvice: 'This may or may not have gone through. Check before you ask for it again.',
  'count.running': '{count} to go',
  'count.waiting': '{count} waiting',
  'count.ok': '{count} done',
  'count.failed': '{count} failed',
  'count.denied': '{count} rejected',
  'count.not_run': '{count} not run',
  'count.unknown': '{count} unknown',
  'count.other': '{count} other',
  unknownCalls: '{count} of these may or may not have gone through. Check before you ask for it again.',
  artifactGone: 'This is no longer kept. Ask for it again.',
  artifactFailed: 'This could not be loaded.',

  question: 'Question',

  more: 'More',
  history: 'History',
  inbox: 'Inbox',
  inboxUnread: 'Inbox, {count} unread',
  tasks: 'Scheduled tasks',
  notes: 'Memory',
  permissions: 'Permissions',
  connections: 'Connections',
  nowConnected: '{name} is now connected.',

  'error.unauthorized': 'Your session has expired. Reload the page or sign in again.',
  'error.connection_lost': 'The assistant cannot be reached. Check your connection.',
  'error.rate_limited': 'There have been too many requests.',
};

type StringName = keyof typeof ENGLISH;

/** Codes whose text comes from the server. Its English is shown unless there is a string for the code. */
type CodeName = `reason.${AskReason}` | `refusal.${string}` | `notice.${Notice['code']}` | `error.${ClientErrorCode}`;

export type Strings = Partial<
  Record<StringName | CodeName | ArtifactStringName | CardStringName | ViewStringName | PanelStringName, string>
>;

export type Values = Record<string, string | number>;

export interface Translate<Name extends string = never> {
  (name: StringName | Name, values?: Values): string;
  code(name: CodeName | ArtifactStringName, english: string, values?: Values): string;
}

export function translator(strings: Strings = {}): Translate {
  const code = (name: keyof Strings, english: string, values: Values = {}) =>
    (strings[name] ?? (ENGLISH as Strings)[name] ?? english).replace(/\{(\w+)\}/g, (whole, key) =>
      Object.hasOwn(values, key) ? String(values[key]) : whole,
    );
  return Object.assign((name: StringName, values?: Values) => code(name, '', values), { code });
}
