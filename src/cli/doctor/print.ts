import { valueText } from '../../agent/calls/result.ts';
import type { Check, Level, OfferedTool, Report } from '../../platform/apps/check/report.ts';
import { isObject } from '../../util/json.ts';
import { cut } from '../../util/text.ts';
import { printableJson } from '../terminal/printable.ts';
import { Screen, type Style } from '../terminal/screen.ts';
import type { HostTool } from './host-tools.ts';

const HEADINGS = { tools: 'Tools', tokens: 'Tokens', call: 'Call' };
const STYLES: Record<Level, Style> = { ok: 'green', untested: 'dim', warning: 'yellow', error: 'red' };
const RESULT_PREVIEW_CHARS = 1_000;

type Line = [text: string, style?: Style];

export function showReport(report: Report, { json }: { json?: boolean }): void {
  const screen = new Screen();
  if (json) for (const line of printableJson(report)) screen.line(line);
  else printReport(screen, report);
}

function printReport(screen: Screen, { checks, tools, result, advice }: Report): void {
  function section(heading: string, lines: Line[]): void {
    if (lines.length === 0) return;
    screen.line(heading, 'bold');
    for (const [text, style] of lines) screen.line(`  ${text}`, style);
    screen.line();
  }
  section('The model is offered', tools.flatMap(toolLines));
  for (const [area, heading] of Object.entries(HEADINGS)) {
    section(heading, checks.filter((check) => check.area === area).map(checkLine));
  }
  if (result !== undefined) section('The model is given', [[preview(valueText(result))]]);
  const count = (level: Level) => checks.filter((check) => check.level === level).length;
  screen.line(`Errors: ${count('error')}. Warnings: ${count('warning')}.`, 'bold');
  for (const line of advice) screen.line(line);
}

function checkLine({ level, tool, message }: Check): Line {
  return [`${level.padEnd(8)}  ${tool ? `${tool}: ` : ''}${message}`, STYLES[level]];
}

function toolLines(tool: OfferedTool & Partial<HostTool>): Line[] {
  const { name, description, read_only, asks, results } = tool;
  const { properties, required } = tool.input_schema;
  const traits = [read_only ? 'read-only' : 'write', asks && 'asks', results && `${results} results`];
  const parameters = Object.keys(isObject(properties) ? properties : {}).map((key) =>
    Array.isArray(required) && required.includes(key) ? key : `${key}?`,
  );
  return [
    [`${name}(${parameters.join(', ')})  ${traits.filter(Boolean).join(', ')}`],
    [`  ${description.replace(/\s+/g, ' ')}`, 'dim'],
  ];
}

function preview(text: string): string {
  const rest = text.length > RESULT_PREVIEW_CHARS ? ' … (--json shows the rest)' : '';
  return cut(text, RESULT_PREVIEW_CHARS).replace(/\s+/g, ' ') + rest;
}
