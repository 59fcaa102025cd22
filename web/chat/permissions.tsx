import { Button } from '../ui/controls.tsx';
import { Verbatim } from '../ui/verbatim.tsx';
import { ToolSource } from './call-details.tsx';
import { useChatContext } from './context.ts';
import { focusList } from './focus.ts';
import { List } from './list.tsx';

export function Permissions() {
  const { assistant, t } = useChatContext();
  const { grants } = assistant.client;
  return (
    <List
      icon="shield"
      intro={t('permissionsIntro')}
      empty={t('noPermissions')}
      load={grants.list}
      row={({ id, title, tool, source, scope }, change) => (
        <li key={id}>
          <div class="entry">
            <span class="name">
              <Verbatim text={title} />
            </span>
            <ToolSource source={source} tool={tool} />
            <span class="muted">{t(`scope.${scope}`)}</span>
          </div>
          <Button
            aria-label={`${t('revoke')}: ${title}`}
            onClick={(event) => {
              focusList(event);
              void change(grants.revoke(id));
            }}
          >
            {t('revoke')}
          </Button>
        </li>
      )}
    />
  );
}
