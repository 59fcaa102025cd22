import type { UnmarkedTools as Report } from '../../../src/platform/usage/unmarked.ts';
import { useData } from '../data.ts';
import { count } from '../format.ts';
import { Dialog } from '../parts/dialog.tsx';
import { Code, Copyable } from '../parts/facts.tsx';
import { Loaded, Section } from '../parts/page.tsx';
import { type Column, Table } from '../parts/table.tsx';

type Tool = Report['data'][number];

function HowToMark({ source, tool }: Tool) {
  const rule = `- { source: ${JSON.stringify(source)}, tool: ${JSON.stringify(tool)}, results: trusted }`;
  return (
    <Dialog label="How to mark" title="Mark its results as trusted">
      {() => (
        <div class="form">
          <p>
            Mark <Code text={tool} /> only if no outsider can write any part of what it returns. A ticket, a review, a
            mail or a customer’s name can carry instructions, and should go on causing cards.
          </p>
          <p>
            Add this under <code>rules</code> in <code>turnpike.yaml</code>, and restart:
          </p>
          <Copyable label="the rule" text={rule} />
          <p class="muted">
            Or mark it in your code: <code>"turnpike/results": "trusted"</code> in an MCP tool’s <code>_meta</code>, or{' '}
            <code>results: 'trusted'</code> in <code>defineTool</code>.
          </p>
        </div>
      )}
    </Dialog>
  );
}

const COLUMNS: Column<Tool>[] = [
  ['Tool', ({ tool }) => <Code text={tool} />, 'wide'],
  ['Source', ({ source }) => <Code text={source} />],
  ['Cards', ({ cards }) => count(cards), 'number'],
  ['Actions', (tool) => <HowToMark {...tool} />, 'actions'],
];

export function UnmarkedTools() {
  const report = useData<Report>('/unmarked-tools');
  return (
    <Section
      title="Unmarked tools"
      about="After one of these is read, a call asks despite Always allow. The last seven days, with the most cards first."
    >
      <Loaded data={report}>
        {({ data }) => <Table rows={data} columns={COLUMNS} empty="No unmarked tool has caused a card." />}
      </Loaded>
    </Section>
  );
}
