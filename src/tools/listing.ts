import { createHash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import type { SourceLimits } from '../infra/limits.ts';
import { isObject, MAX_JSON_DEPTH, sha256 } from '../util/json.ts';
import { cut, oneLine } from '../util/text.ts';
import { type Definition, isHiddenFrom, readDefinition } from './definition.ts';
import { assignNames, compareText, withPrefix } from './naming.ts';
import { type Note, quote, UnusableTool } from './schema/findings.ts';
import { deserialize, serialize } from './schema/plain.ts';
import { inSlices } from './search/slices.ts';
import type { Listing, Tool, ToolChange } from './source.ts';

const INSTRUCTIONS_CHARS = 16_000;
const ORIGINAL_NAME_CHARS = 512;
const CHANGES_PER_ACTION = 100;
const CHANGES_PER_TOOL = 8;
const MESSAGE_CHARS = 500;
const CACHE_CHARS = 32 * 1024 * 1024;
/** So many tools take a few milliseconds to check. */
const TOOLS_AT_ONCE = 100;

/** Work that yields wherever it may be paused. */
type Steps<Result> = Generator<void, Result>;

interface ListingRules {
  thirdParty?: boolean;
  /** A slug, from `slugify`. Tools are then named `<prefix>__<tool>`. */
  prefix?: string;
  limits: Pick<SourceLimits, 'tools' | 'nameChars' | 'descriptionChars' | 'schemaBytes'>;
}

/** Keyed both by input and by the listing's own digest, so that a shuffled list finds the same listing too. */
const listings = new LRUCache<string, Listing>({ maxSize: CACHE_CHARS });

/**
 * Checks and names a source's tools, which are in MCP's shape and untrusted. Never throws: a bad tool is dropped
 * alone. Equal input gives the very same listing for as long as it stays in use.
 */
export function buildListing(rawTools: readonly unknown[], rules: ListingRules, instructions?: string): Listing {
  const steps = listingSteps(rawTools, rules, instructions);
  for (;;) {
    const { done, value } = steps.next();
    if (done) return value;
  }
}

/** Long lists are built one at a time, so that visitors who bring the same one find it built. */
let lastLongList: Promise<unknown> = Promise.resolve();

/** As `buildListing`, but other requests are served while a long list is checked. */
export async function buildListingInSlices(...input: Parameters<typeof buildListing>): Promise<Listing> {
  if (input[0].length <= TOOLS_AT_ONCE) return buildListing(...input);
  let listing: Listing | undefined;
  function* steps(): Steps<void> {
    listing = yield* listingSteps(...input);
  }
  const built = lastLongList.then(() => inSlices(steps(), () => {}));
  lastLongList = built.catch(() => {});
  await built;
  return listing as Listing;
}

function* mapSteps<Item, Mapped>(items: readonly Item[], map: (item: Item) => Mapped): Steps<Mapped[]> {
  const mapped: Mapped[] = [];
  for (const item of items) {
    mapped.push(map(item));
    yield;
  }
  return mapped;
}

function* listingSteps(rawTools: readonly unknown[], rules: ListingRules, instructions?: string): Steps<Listing> {
  const { thirdParty, prefix, limits } = rules;
  const guidance = thirdParty ? '' : (instructions ?? '').trim();
  const { tools, nameChars, descriptionChars, schemaBytes } = limits;
  const setting = JSON.stringify([thirdParty, prefix, tools, nameChars, descriptionChars, schemaBytes, guidance]);
  const input = createHash('sha256').update(setting);
  const texts = yield* mapSteps(rawTools, (raw) => {
    const text = serialize(raw);
    input.update(`\n${text ?? quote(nameOf(raw))}`);
    return text;
  });
  const key = input.digest('base64url');
  const known = listings.get(key);
  if (known) return known;

  const changes = new Changes();
  const definitions = yield* readDefinitions(rawTools, texts, rules, changes, (raw) => !isHiddenFrom('model', raw));
  // These are read and named apart, so that they take neither a name nor room from the model's tools.
  const isViewOnly = (raw: unknown) => isHiddenFrom('model', raw) && !isHiddenFrom('app', raw);
  const forModel = yield* nameTools(definitions, rules, changes);
  const viewOnly = yield* readDefinitions(rawTools, texts, rules, changes, isViewOnly);
  const viewOnlyTools = (yield* nameTools(viewOnly, rules, new Changes())).map((tool) =>
    // No name that a model is given has a colon.
    forModel.some(({ name }) => name === tool.name) ? { ...tool, name: `${tool.name}:view` } : tool,
  );
  const content = {
    tools: forModel,
    ...(viewOnlyTools.length > 0 && { viewOnlyTools }),
    ...(guidance && { instructions: readInstructions(guidance, changes.noteFor('')) }),
    changes: changes.list(),
  };
  const digests = [...content.tools, ...viewOnlyTools].map((tool) => tool.digest);
  const digest = sha256(JSON.stringify([setting, digests, content.changes]));
  const listing = listings.get(digest) ?? { ...content, digest };
  const chars = texts.reduce((sum, text) => sum + (text?.length ?? 0), setting.length);
  const size = chars + (1 + listing.changes.length) * MESSAGE_CHARS;
  listings.set(digest, listing, { size }).set(key, listing, { size });
  return listing;
}

function* readDefinitions(
  rawTools: readonly unknown[],
  texts: readonly (string | undefined)[],
  rules: ListingRules,
  changes: Changes,
  isWanted: (raw: unknown) => boolean,
): Steps<Definition[]> {
  const definitions: Definition[] = [];
  const seen = new Set<string>();

  function read(name: string, text: string | undefined): Definition | UnusableTool {
    if (!name.trim() || name.length > ORIGINAL_NAME_CHARS || /\p{Cs}/u.test(name)) {
      const message = `An entry has no usable name. Give each tool a "name" of 1 to ${ORIGINAL_NAME_CHARS} whole characters.`;
      return new UnusableTool('name_invalid', message);
    }
    if (seen.has(name)) {
      return new UnusableTool(
        'name_duplicate',
        'An earlier tool has the same name, and only that one counts. Rename one.',
      );
    }
    seen.add(name);
    if (definitions.length >= rules.limits.tools) {
      const message = `Only the first ${rules.limits.tools} usable tools are taken. List fewer, or put this one earlier.`;
      return new UnusableTool('too_many_tools', message);
    }
    const notes: Parameters<Note>[] = [];
    const note: Note = (...found) => notes.push(found);
    const raw = text && deserialize(text, note);
    if (!isObject(raw)) {
      const message = `The definition is not JSON within ${MAX_JSON_DEPTH} levels of nesting. Flatten it.`;
      return new UnusableTool('definition_too_deep', message);
    }
    try {
      const definition = readDefinition(name, raw, rules, note);
      for (const found of notes.slice(0, CHANGES_PER_TOOL)) changes.add(name, 'changed', ...found);
      return definition;
    } catch (error) {
      if (error instanceof UnusableTool) return error;
      return new UnusableTool(
        'definition_invalid',
        'The definition could not be read. Check it against the MCP schema.',
      );
    }
  }

  for (const [index, raw] of rawTools.entries()) {
    if (!isWanted(raw)) continue;
    const name = nameOf(raw);
    const outcome = read(name, texts[index]);
    if (outcome instanceof UnusableTool) changes.add(name, 'dropped', outcome.reason, outcome.message);
    else definitions.push(outcome);
    yield;
  }
  return definitions;
}

function nameOf(raw: unknown): string {
  return isObject(raw) && typeof raw.name === 'string' ? raw.name : '';
}

function nameTools(definitions: readonly Definition[], rules: ListingRules, changes: Changes): Steps<Tool[]> {
  return mapSteps(assignNames(definitions, rules), (tool) => {
    const { name, originalName, description, inputSchema } = tool;
    if (name !== withPrefix(originalName, rules)) {
      changes.noteFor(originalName)(
        'name_rewritten',
        `The model sees this tool as "${name}". To choose the name yourself, use a short one of letters, digits and "_".`,
      );
    }
    return { ...tool, bytes: Buffer.byteLength(JSON.stringify({ name, description, inputSchema })) };
  });
}

function readInstructions(text: string, note: Note): string {
  if (text.length > INSTRUCTIONS_CHARS) {
    note(
      'instructions_cut',
      `The instructions have ${text.length} characters, and the model sees the first ${INSTRUCTIONS_CHARS}. Shorten them.`,
    );
  }
  return cut(text, INSTRUCTIONS_CHARS).replace(/\p{Cs}/gu, '\ufffd');
}

/** Drops and rewrites are bounded apart, so that a flood of rewrites cannot hide a drop. */
class Changes {
  readonly #kept: ToolChange[] = [];
  readonly #counts = { dropped: 0, changed: 0 };

  add(tool: string, action: ToolChange['action'], reason: string, message: string): void {
    if (++this.#counts[action] > CHANGES_PER_ACTION) return;
    const name = cut(tool, ORIGINAL_NAME_CHARS).replace(/\p{Cs}/gu, '\ufffd');
    this.#kept.push({ tool: name, action, reason, message: oneLine(message, MESSAGE_CHARS) });
  }

  noteFor(tool: string): Note {
    return (reason, message) => this.add(tool, 'changed', reason, message);
  }

  list(): ToolChange[] {
    const changes = this.#kept.toSorted((a, b) => compareText(a.tool, b.tool));
    for (const action of ['dropped', 'changed'] as const) {
      const more = this.#counts[action] - CHANGES_PER_ACTION;
      const message = `${more} more entries like these are not shown. Fix the ones above to see them.`;
      if (more > 0) changes.push({ tool: '', action, reason: 'more_changes', message });
    }
    return changes;
  }
}
