import { readable } from '../../src/util/text.ts';
import { Title, ToolSource } from '../chat/call-details.tsx';
import { focusList } from '../chat/focus.ts';
import { Button } from '../ui/controls.tsx';
import { usePanelContext } from './context.ts';
import { List } from './list.tsx';

export function Permissions() {
  const { assistant, t } = usePanelContext();
  const { grants } = assistant.client;
  return (
    <List
      icon="shield"
      intro={t('permissionsIntro')}
      empty={t('noPermissions')}
      load={grants.list}
      row={({ id, title, source, scope }, change) => (
        <li key={id}>
          <div class="entry">
            <span class="name">
              <Title text={title} />
            </span>
            <ToolSource source={source} />
            <span class="muted">{t(`scope.${scope}`)}</span>
          </div>
          <Button
            aria-label={`${t('revoke')}: ${readable(title)}`}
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
