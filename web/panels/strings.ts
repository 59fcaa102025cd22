/** These stay out of the element's first file. A page translates them like any other string. */
export const ENGLISH = {
  noHistory: 'Your chats will be listed here.',
  untitled: 'Untitled chat',
  rename: 'Rename',
  chatTitle: 'Title',
  save: 'Save',
  delete: 'Delete',
  confirmDelete: 'Delete for good?',

  noRuns: 'The results of your scheduled tasks will wait here.',
  new: 'New',
  'run.queued': 'Queued',
  'run.running': 'Running',
  'run.completed': 'Done',
  'run.incomplete': 'Incomplete',
  'run.needs_approval': 'Approval needed',
  'run.failed': 'Failed',
  runMissing: 'This ran without {source}.',
  runPausedTask: 'The task was paused.',
  runWaitsFor: 'Waiting for your decision: {tools}',
  runFailedCalls: 'Refused or failed: {tools}',
  runWithheld: 'Not available while you are away: {tools}',
  review: 'Review',
  continueInChat: 'Continue in chat',

  noTasks: 'Tasks that run on a schedule will be listed here.',
  nextRun: 'Next run: {time}',
  pause: 'Pause',
  resume: 'Resume',

  notesIntro: 'The assistant reads these notes in all your chats.',
  noNotes: 'What you ask the assistant to remember will be listed here.',
  forget: 'Forget',

  permissionsIntro: 'The assistant does these without asking first.',
  noPermissions: 'What you allow the assistant to do without asking will be listed here.',
  revoke: 'Revoke',
  'scope.chat': 'In one chat',
  'scope.visitor': 'Always, for you',
  'scope.installation': 'Always, for everyone',
};

export type PanelStringName = keyof typeof ENGLISH;
