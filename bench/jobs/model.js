import { ok } from 'node:assert';
import { EVENT_STREAM, listen } from '../lib/http.js';
import { WIRES } from '../mocks/wires.js';
import { Bill } from './bill.js';
import { HostedProgram } from './hosted-program.js';
import { JOB_WIRES } from './wires.js';

const withoutTags = (text) => /<(untrusted[\w-]*)>\n?(.*)\n?<\/\1>/s.exec(text)?.[2] ?? text;

/**
 * What a job's path can do, in a product's `dialect`: `search(query)` and `script(code)` give a call, `ref(tool)` is a
 * tool's name in a script, and `valueOf(result)` unwraps a script's result. `seen()` is the latest request.
 */
function abilities(dialect, seen) {
  const promptText = () =>
    seen()
      .map(({ text }) => text)
      .join('\n');
  const listedAs = (tool) => seen().find(({ name }) => name === tool || name?.endsWith(`__${tool}`))?.name;
  const inScripts = (tool) => dialect.script && dialect.scriptSees(tool, listedAs(tool), promptText());
  const isKnown = (tool) => listedAs(tool) || inScripts(tool);

  function* make(calls) {
    const texts = yield calls;
    return texts.map((text) => JSON.parse(withoutTags(text)));
  }
  const model = {
    promptText,
    ref: (tool) => dialect.ref(listedAs(tool) ?? tool),
    canScript: (...tools) => tools.every(inScripts),
    fileRows: (name) => dialect.script && dialect.fileRows(name),
    /** Searches, with the words of the job and then by name, until the request describes each tool. */
    *find(query, ...tools) {
      if (!tools.every(isKnown)) yield [dialect.search(query)];
      const missing = tools.filter((tool) => !isKnown(tool));
      if (missing.length > 0) yield missing.map(dialect.search);
      ok(tools.every(isKnown), `The model was never shown ${missing}.`);
    },
    *call(...calls) {
      const [[tool, input]] = calls;
      if (listedAs(tool)) return yield* make(calls.map(([name, input]) => ({ name: listedAs(name), input })));
      ok(calls.length === 1, `${tool} can be called only from a script.`);
      return [yield* model.script(`return await ${model.ref(tool)}(${JSON.stringify(input)});`)];
    },
    *script(code) {
      const [result] = yield* make([dialect.script(code)]);
      return dialect.valueOf(result);
    },
  };
  return model;
}

/** A scripted model for one chat. `begin(turn)` sets it on a turn's path. It answers with that path's value, as JSON. */
export async function startJobModel(provider, dialect) {
  const wire = JOB_WIRES[provider];
  const bill = new Bill();
  let [prompt, path, pending, program, lastId] = [[], undefined, [], undefined, 0];
  const newId = () => `call_${++lastId}`;

  function step() {
    const results = pending.map(({ id }) => prompt.find(({ callId }) => callId === id)?.text);
    const { done, value } = path.next(results);
    pending = done ? [] : value.map((call) => ({ ...call, id: newId() }));
    const reply = done ? { text: JSON.stringify(value) } : { calls: pending };
    const output = done ? [reply.text] : pending.map(({ name, input }) => `${name} ${JSON.stringify(input)}`);
    bill.add(
      prompt.map(({ text }) => text),
      output,
    );
    return reply;
  }

  /** OpenAI runs a program itself, and asks the model again only when it has ended. Until then nothing is billed. */
  async function replyTo(body) {
    prompt = wire.read(body);
    const { calls, ended } = (await program?.resume(body.input)) ?? {};
    if (calls) return { calls };
    if (ended) prompt.push({ callId: ended.call_id, text: ended.result });
    const reply = { ...step(), before: ended && [ended] };
    program = pending[0]?.name === 'programmatic_tool_calling' ? new HostedProgram(pending[0], newId) : undefined;
    return program ? { ...reply, calls: [...pending, ...(await program.resume([])).calls] } : reply;
  }

  const server = await listen(async (_request, body, response) => {
    const written = await replyTo(body).then(
      (reply) => wire.write(reply, body),
      (error) => {
        mock.failure ??= error;
        return wire.write({ text: 'null' }, body);
      },
    );
    if (body.stream) response.writeHead(200, EVENT_STREAM).end(written);
    else response.setHeader('content-type', 'application/json').end(JSON.stringify(written));
  });
  const mock = {
    ...server,
    url: server.url + WIRES[provider].path,
    provider,
    name: WIRES[provider].model,
    bill,
    begin(turn) {
      path = turn.path(abilities(dialect, () => prompt));
    },
  };
  return mock;
}
