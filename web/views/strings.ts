/** These stay out of the element's first file. A page translates them like any other string. */
export const ENGLISH = {
  'view.title': '{title}, a view from {source}',
  'view.expand': 'Full screen',
  'view.collapse': 'Leave full screen',
  'view.asks': 'A view is waiting for your decision.',
  'view.link': 'The view offers this link:',
  'view.dismiss': 'Dismiss',
  'view.reaches': 'This view can contact {domains}.',
  'view.blocked': 'This view may be incomplete, because it is not allowed to contact {domains}.',
  'view.failed': 'This view could not be loaded.',
  'view.gone': 'This view is no longer kept. Ask again to see a new one.',
  'view.navigated': 'This view tried to open another page, so it was closed.',
};

export type ViewStringName = keyof typeof ENGLISH;
