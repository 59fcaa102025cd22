import { useState } from 'preact/hooks';
import type { OfferedTool } from '../../../src/platform/apps/check/report.ts';
import type { PlaygroundTools } from '../../../src/platform/console/views.ts';
import type { ResultView } from '../../../src/protocol/calls.ts';
import type { Json } from '../../../src/util/json.ts';
import { Button, Callout } from '../../ui/controls.tsx';
import { asObject } from '../../ui/json.ts';
import { Verbatim } from '../../ui/verbatim.tsx';
import { api } from '../api.ts';
import { useData } from '../data.ts';
import { Status } from '../parts/facts.tsx';
import { Field, Form } from '../parts/form.tsx';
import { Loaded, Section } from '../parts/page.tsx';
import { Tool } from './tool.tsx';

function parametersOf({ input_schema: { properties, required } }: OfferedTool) {
  return Object.entries(asObject(properties ?? {})).map(([name, property], index) => {
    const { type, description, enum: values } = asObject(property);
    const choices = Array.isArray(values) ? values : type === 'boolean' ? [true, false] : undefined;
    const isRequired = Array.isArray(required) && required.includes(name);
    const isText = !choices && [type].flat().includes('string');
    const isNested = !choices && !isText && type !== 'number' && type !== 'integer';
    const hint = [description, isNested && 'As JSON.', !isRequired && 'Optional.'].filter(Boolean).join(' ');
    // A name of the server's choosing could shadow a property of the form.
    return { name, field: `p${index}`, choices, isRequired, isText, isNested, hint };
  });
}

type Parameter = ReturnType<typeof parametersOf>[number];

function parse({ field, isText, isNested }: Parameter, text: string): Json {
  try {
    return isText ? text : JSON.parse(text);
  } catch {
    throw new Error(`${field}: must be ${isNested ? 'valid JSON' : 'a number, such as 12.5'}`);
  }
}

const optionFor = (value: Json): [string, string] => [
  JSON.stringify(value),
  typeof value === 'string' ? value : JSON.stringify(value),
];

function RunForm({ route, tool }: { route: string; tool: OfferedTool }) {
  const [result, setResult] = useState<ResultView>();
  const parameters = parametersOf(tool);
  async function run(typed: Record<string, string>) {
    setResult(undefined);
    const given = parameters.filter(({ field }) => typed[field]?.trim());
    const input = Object.fromEntries(given.map((one) => [one.name, parse(one, typed[one.field] ?? '')]));
    setResult(await api<ResultView>('POST', `${route}/calls`, { name: tool.name, input }));
  }
  return (
    <div class="stack run">
      <Form submit="Run" done="" onSubmit={run}>
        {parameters.map(({ name, field, choices, isRequired, isNested, hint }) => (
          <Field
            key={name}
            label={name}
            name={field}
            hint={hint}
            required={isRequired}
            rows={isNested ? 2 : undefined}
            options={choices && [['', ''], ...choices.map(optionFor)]}
          />
        ))}
      </Form>
      <div class="stack" role="status">
        {result && (
          <>
            <p>
              <Status of={result.status} />
            </p>
            <pre>
              <Verbatim text={JSON.stringify(result.output, null, 2)} />
            </pre>
          </>
        )}
      </div>
    </div>
  );
}

export function RunForms({ route }: { route: string }) {
  const data = useData<PlaygroundTools>(`${route}/tools`);
  return (
    <Section
      title="Run a tool"
      about="A real call in the test tenant, with no model. You see what the model would be given."
      actions={
        <Button aria-disabled={data.busy} onClick={data.reload}>
          List again
        </Button>
      }
    >
      <Loaded data={data}>
        {({ tools, problems }) => (
          <div>
            {problems.length > 0 ? (
              <Callout tone="danger">
                <Verbatim text={problems.join(' ')} />
              </Callout>
            ) : (
              tools.length === 0 && <p class="empty">No tools. Save an MCP URL under Development.</p>
            )}
            {tools.map((tool) => (
              <Tool key={tool.name} tool={tool}>
                <RunForm route={route} tool={tool} />
              </Tool>
            ))}
          </div>
        )}
      </Loaded>
    </Section>
  );
}
