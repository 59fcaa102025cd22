import chartist from 'chartist/styles.css?inline';
import { render } from 'preact';
import type { ArtifactContent } from '../../src/protocol/artifacts.ts';
import type { Translate as ChatTranslate } from '../chat/strings.ts';
import { Button } from '../ui/controls.tsx';
import { lateStyles } from '../ui/late-styles.ts';
import rows from '../ui/rows.css?inline';
import own from './artifacts.css?inline';
import { Chart } from './chart.tsx';
import { saveFile } from './download.ts';
import { ENGLISH, type Translate } from './strings.ts';
import { Table } from './table.tsx';

const addStyles = lateStyles(chartist, rows, own);

function View({ content, t }: { content: ArtifactContent; t: Translate }) {
  if (content.kind === 'table') return <Table {...content} t={t} />;
  if (content.kind === 'chart') return <Chart content={content} t={t} />;
  return <Button onClick={() => saveFile(content.title, content.text)}>{t('artifact.download')}</Button>;
}

/** Draws an artifact in the chat element until `removed` aborts. */
export function show(
  container: HTMLElement,
  content: ArtifactContent,
  { code }: ChatTranslate,
  removed: AbortSignal,
): void {
  if (removed.aborted) return;
  addStyles(container);
  render(<View content={content} t={(name, values) => code(name, ENGLISH[name], values)} />, container);
  removed.addEventListener('abort', () => render(null, container));
}
