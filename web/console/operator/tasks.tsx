import { useState } from 'preact/hooks';
import type { Run, Task } from '../../../src/protocol/tasks.ts';
import { ERROR_STATUS } from '../../../src/util/errors.ts';
import { oneLine } from '../../../src/util/text.ts';
import { Verbatim } from '../../ui/verbatim.tsx';
import { api, path } from '../api.ts';
import { conversationHref } from '../conversations/links.ts';
import { useData } from '../data.ts';
import { count, duration, NONE } from '../format.ts';
import { Confirm, Dialog } from '../parts/dialog.tsx';
import { Code, DefinitionList, Status, Time } from '../parts/facts.tsx';
import { Loaded, Section } from '../parts/page.tsx';
import { List } from '../parts/table.tsx';

const brief = (text: string) => <Verbatim text={text.length > 100 ? `${oneLine(text, 100)}…` : oneLine(text, 100)} />;
const stateOf = ({ paused }: Task) => <Status of={paused ? 'paused' : 'active'} />;
const outcomeOf = ({ status, whole }: Run) => <Status of={status === 'completed' && !whole ? 'incomplete' : status} />;
const scheduleOf = ({ cron, run_at, timezone }: Task) => (
  <>
    <Code text={cron ?? `once, at ${run_at}`} /> <span class="muted">{timezone}</span>
  </>
);

export function Tasks({ route }: { route: string }) {
  return (
    <List<Task>
      route={`${route}/tasks`}
      empty="This tenant has no scheduled task."
      columns={() => [
        ['Task', ({ id, prompt }) => <a href={`#${route}${path`/tasks/${id}`}`}>{brief(prompt)}</a>, 'wide'],
        ['Owner', ({ visitor_id }) => <Verbatim text={visitor_id} />],
        ['Schedule', scheduleOf],
        ['Next run', ({ next_run_at }) => <Time at={next_run_at} />],
        ['Status', stateOf],
      ]}
    />
  );
}

/** A run that Turnpike refused before it asked the model has no chat. */
const hasChat = ({ status, error, tokens_used }: Run) =>
  tokens_used > 0 || (status !== 'queued' && !(error && Object.hasOwn(ERROR_STATUS, error.code)));

function RunReport({ run }: { run: Run }) {
  const lines = (texts: string[]) => texts.length > 0 && <Verbatim text={texts.join('\n')} />;
  return (
    <Dialog look="link" label={<Time at={run.created_at} />} title="Run">
      {() => (
        <DefinitionList
          of={{
            Status: outcomeOf(run),
            Error: run.error && <Verbatim text={run.error.message} />,
            Answer: run.text && <Verbatim text={run.text} />,
            Missing: lines(run.missing.map(({ source, message }) => `${source}: ${message}`)),
            Withheld: lines(run.withheld.map(({ tool, reason }) => `${tool}: ${reason}`)),
            'Failed calls': lines(run.failed_calls.map(({ tool, status }) => `${tool}: ${status}`)),
            'Waiting for': lines(run.pending_approvals.map(({ toolName }) => toolName)),
            ID: <Code text={run.id} />,
            Steps: hasChat(run) && <a href={conversationHref(run)}>Open the conversation</a>,
          }}
        />
      )}
    </Dialog>
  );
}

const took = ({ started_at, finished_at }: Run) =>
  started_at && finished_at ? duration(Date.parse(finished_at) - Date.parse(started_at)) : NONE;

const isUnderWay = ({ status }: Run) => status === 'queued' || status === 'running';

export function Runs({ list, id }: { list: string; id: string }) {
  const route = list + path`/${id}`;
  const data = useData<Task>(route);
  const [started, setStarted] = useState(0);
  // Resuming lifts only the pause that the page shows.
  const setPaused = (paused: boolean, shown: Task['paused_because']) =>
    api('PATCH', route, { paused, if_unchanged: paused ? undefined : { paused_because: shown } }).finally(data.reload);
  const actions = ({ paused, paused_because }: Task) => (
    <>
      <Confirm
        label="Run now"
        title="Run this task now?"
        action={() => api('POST', `${route}/runs`)}
        after={() => setStarted(started + 1)}
      >
        It runs once, as its owner, and can make the changes that they have allowed. They get the result in their inbox.
      </Confirm>
      <Confirm
        label={paused ? 'Resume' : 'Pause'}
        title={paused ? 'Resume this task?' : 'Pause this task?'}
        action={() => setPaused(!paused, paused_because)}
      >
        {paused ? 'It runs on its schedule again.' : 'It does not run until someone resumes it.'}
      </Confirm>
      <Confirm
        label="Delete"
        title="Delete this task?"
        look="danger"
        action={() => api('DELETE', route)}
        after={() => location.replace(`#${list}`)}
      >
        It never runs again, and its owner is not told. This cannot be undone.
      </Confirm>
    </>
  );
  return (
    <Loaded data={data}>
      {(task) => (
        <>
          <Section title="Task" actions={actions(task)}>
            <DefinitionList
              of={{
                Prompt: <Verbatim text={task.prompt} />,
                Owner: <Verbatim text={task.visitor_id} />,
                Schedule: scheduleOf(task),
                Status: stateOf(task),
                Because: task.paused_because?.message,
              }}
            />
          </Section>
          <Section title="Runs">
            <List<Run>
              key={started}
              route={`${route}/runs`}
              isChanging={isUnderWay}
              empty="It has not run yet."
              columns={() => [
                ['Run', (run) => <RunReport run={run} />],
                ['Status', outcomeOf],
                ['Answer', ({ error, text }) => brief(error?.message ?? text), 'wide'],
                ['Took', took, 'number'],
                ['Tokens', ({ tokens_used }) => count(tokens_used), 'number'],
              ]}
            />
          </Section>
        </>
      )}
    </Loaded>
  );
}
