const RING = 'M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18';

const PATHS = {
  back: 'M15 5l-7 7 7 7',
  calendar: 'M6 5h12a2 2 0 0 1 2 2v11a2 2 0 0 1-2 2H6a2 2 0 0 1-2-2V7a2 2 0 0 1 2-2M4 10h16M8 3v4M16 3v4',
  chat: 'M7 4h10a4 4 0 0 1 4 4v5a4 4 0 0 1-4 4h-5l-5 4v-4a4 4 0 0 1-4-4V8a4 4 0 0 1 4-4M8 9h8M8 12.5h5',
  check: 'M5 12.5l4.5 4.5L19 7',
  chevron: 'M9 6l6 6-6 6',
  clip: 'M20 11l-8 8a5 5 0 0 1-7-7l8-8a3.4 3.4 0 0 1 4.8 4.8l-8 8a1.7 1.7 0 0 1-2.4-2.4L15 7',
  close: 'M6 6l12 12M18 6L6 18',
  copy: 'M11 9h7a2 2 0 0 1 2 2v7a2 2 0 0 1-2 2h-7a2 2 0 0 1-2-2v-7a2 2 0 0 1 2-2M5 15a2 2 0 0 1-1-2V6a2 2 0 0 1 2-2h7a2 2 0 0 1 2 1',
  denied: `${RING}M6 6l12 12`,
  down: 'M12 5v14M6 13l6 6 6-6',
  expand: 'M14 4h6v6M20 4l-6 6M10 20H4v-6M4 20l6-6',
  failed: `${RING}M9 9l6 6M15 9l-6 6`,
  file: 'M14 3H7a2 2 0 0 0-2 2v14a2 2 0 0 0 2 2h10a2 2 0 0 0 2-2V8zM14 3v5h5',
  history: `${RING}M12 7v5l3 2`,
  image: 'M6 4h12a2 2 0 0 1 2 2v12a2 2 0 0 1-2 2H6a2 2 0 0 1-2-2V6a2 2 0 0 1 2-2M4 17l5-5 8 8M15 9v.01',
  inbox: 'M3 13l3-8h12l3 8v6H3zM3 13h5l1.5 3h5l1.5-3h5',
  info: `${RING}M12 11v5M12 8v.01`,
  link: 'M10 14a4 4 0 0 0 5.7 0l3.5-3.5a4 4 0 0 0-5.7-5.7l-1 1M14 10a4 4 0 0 0-5.7 0l-3.5 3.5a4 4 0 0 0 5.7 5.7l1-1',
  more: 'M5 11a1 1 0 1 0 .01 0M12 11a1 1 0 1 0 .01 0M19 11a1 1 0 1 0 .01 0',
  narrow: 'M4 4l6 6M10 5v5H5M20 20l-6-6M14 19v-5h5',
  pencil: 'M4 20l1-5L16 4l4 4L9 19zM13.5 6.5l4 4',
  plus: 'M12 5v14M5 12h14',
  retry: 'M4 4v5h5M4.5 9A8 8 0 1 1 4.5 15',
  shield: 'M12 3l8 3v6c0 4-3 7.5-8 9-5-1.5-8-5-8-9V6zM9 12l2 2 4-4',
  spinner: 'M12 3a9 9 0 1 0 9 9',
  stop: 'M7 7h10v10H7z',
  thumb: 'M8 11l4-7.5c1.7 0 2.5 1.2 2.2 2.7L13.5 10H19a1.7 1.7 0 0 1 1.6 2.1l-1.5 6.4a2 2 0 0 1-2 1.5H4v-9zM8 11v9',
  trash: 'M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13',
  up: 'M12 19V5M6 11l6-6 6 6',
  widen: 'M10 10L4 4M4 9V4h5M14 14l6 6M20 15v5h-5',
  warning: 'M12 3.5L22 20H2zM12 10v4M12 17v.01',
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class={`icon icon-${name}`} viewBox="0 0 24 24" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
