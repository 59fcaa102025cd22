import { readFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { figure, table } from './report.js';

const ROWS = 25;

const linkedFiles = new Map();

/** In the linked command, each module starts with a comment that names its source. */
function sourceOf({ url, lineNumber }) {
  if (!url.includes('/dist/command/')) return url;
  if (!linkedFiles.has(url)) linkedFiles.set(url, readFileSync(new URL(url), 'utf8').split('\n'));
  const isHeading = (line, index) => index <= lineNumber && /^\/\/ (src|node_modules)\//.test(line);
  return linkedFiles.get(url).findLast(isHeading)?.slice(3) ?? url;
}

/** A package, a folder of Turnpike, a part of Node, or a name such as "(garbage collector)". */
function partOf(url, functionName, callersPart) {
  const named = /.*node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(url) ?? /^(src\/[^/]+)/.exec(url);
  if (named) return named[1];
  if (url.startsWith('node:')) return /^node:(?:internal\/)?_?([a-z]+)/.exec(url)[1].replace(/^/, 'node:');
  return functionName.startsWith('(') ? functionName : callersPart;
}

function shares({ nodes }) {
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const [parts, functions] = [new Map(), new Map()];
  const add = (counts, key, hits) => counts.set(key, (counts.get(key) ?? 0) + hits);
  const visit = ({ callFrame, hitCount, children = [] }, callersPart) => {
    if (callFrame.functionName === '(idle)') return;
    // Native code has no file, and counts towards its caller.
    const source = sourceOf(callFrame);
    const part = partOf(source, callFrame.functionName, callersPart);
    add(parts, part, hitCount);
    add(functions, `\`${callFrame.functionName || '(anonymous)'}\` ${part} ${source.split('/').at(-1)}`, hitCount);
    for (const id of children) visit(byId.get(id), part);
  };
  visit(nodes[0]);
  const total = [...parts.values()].reduce((sum, hits) => sum + hits);
  const ranked = (counts) =>
    [...counts].sort((a, b) => b[1] - a[1]).map(([name, hits]) => [name, figure((100 * hits) / total)]);
  const topFunctions = ranked(functions);
  return ranked(parts)
    .slice(0, ROWS)
    .map((row, index) => [...row, ...topFunctions[index]]);
}

/** Profiles the target's main thread during `work`. Saves the profile for DevTools, and returns a summary. */
export async function profileOf(target, name, work) {
  await target.ask('startProfile');
  await work();
  const profile = await target.ask('stopProfile');
  await writeFile(new URL(`../${name}.cpuprofile`, import.meta.url), JSON.stringify(profile));
  const summary = table(['Part', '% of busy time', 'Function', '% of busy time'], shares(profile));
  return `\n\nProfile, saved as \`bench/${name}.cpuprofile\`:\n\n${summary}`;
}
