/** These stay out of the element's first file. A page translates them like any other string. */
export const ENGLISH = {
  firstOfMany: 'The first of {count}: {sentence}',
  questionAdvice: 'Your answer goes to whoever is named above. Never enter a password here.',
  optional: '(optional)',
  sendAnswer: 'Send answer',
  decline: 'Decline',
  openLink: 'Open {host}',
  linkDone: 'I have finished',
};

export type CardStringName = keyof typeof ENGLISH;
