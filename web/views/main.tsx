import { mountable } from '../chat/mountable.tsx';
import { ServerView } from './server-view.tsx';
import { ENGLISH } from './strings.ts';
import styles from './views.css?inline';

export const views = { serverView: mountable(ENGLISH, styles)(ServerView) };
