import { Button } from '../ui/controls.tsx';
import { Exact } from '../ui/exact.tsx';
import { Origin } from './call-facts.tsx';
import { focusList } from './focus.ts';
import { List } from './list.tsx';
import { useShared } from './shared.ts';

export function Permissions() {
  const { assistant, say } = useShared();
  const { grants } = assistant.client;
  return (
    <List
      icon="shield"
      intro={say('permissionsIntro')}
      empty={say('noPermissions')}
      load={grants.list}
      row={({ id, title, tool, source, scope }, change) => (
        <li key={id}>
          <div class="entry">
            <span class="name">
              <Exact text={title} />
            </span>
            <Origin source={source} tool={tool} />
            <span class="muted">{say(`scope.${scope}`)}</span>
          </div>
          <Button
            aria-label={`${say('revoke')}: ${title}`}
            onClick={(event) => {
              focusList(event);
              void change(grants.revoke(id));
            }}
          >
            {say('revoke')}
          </Button>
        </li>
      )}
    />
  );
}
