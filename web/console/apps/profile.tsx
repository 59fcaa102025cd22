import { api, isOperator } from '../api.ts';
import { Confirm } from '../parts/dialog.tsx';
import { EditForm } from '../parts/edit-form.tsx';
import { Field } from '../parts/form.tsx';
import { Section } from '../parts/page.tsx';
import { type AppTabProps, isLocked } from './tab-props.ts';

function Ownership({ app, save, reload }: AppTabProps) {
  return (
    <Section title="Developer" about="Only you can change these.">
      <EditForm
        stored={app}
        save={save}
        reload={reload}
        read={({ developer_id, test_tenant_id }) => ({
          developer_id: developer_id?.trim() || null,
          test_tenant_id: test_tenant_id?.trim() || null,
        })}
      >
        <div class="pair">
          <Field label="Developer ID" name="developer_id" value={app.developer_id} hint="Who can edit this app." />
          <Field
            label="Test tenant"
            name="test_tenant_id"
            value={app.test_tenant_id}
            hint="The developer acts as its owner. Name only a tenant of theirs."
          />
        </div>
      </EditForm>
    </Section>
  );
}

export function Profile(open: AppTabProps) {
  const { app, route, save, reload } = open;
  const locked = isLocked(app);
  const nameHint = locked ? 'Only a draft can be renamed.' : `Its tools keep the prefix ${app.slug}__.`;
  return (
    <>
      <Section title="Profile" about="What people see when they are asked to install the app.">
        <EditForm stored={app} save={save} reload={reload}>
          <div class="pair">
            <Field label="Name" name="name" value={app.name} required readOnly={locked} hint={nameHint} />
            <Field label="Category" name="category" value={app.category} />
          </div>
          <Field
            label="Made by"
            name="developer_name"
            value={app.developer_name}
            readOnly={locked}
            hint="Your name, or your company’s."
          />
          <Field label="Tagline" name="tagline" value={app.tagline} />
          <Field label="Description" name="description" value={app.description} rows={4} />
          <Field label="Icon" name="icon" value={app.icon} hint="An https:// URL, or a data: URL of up to 48 KB." />
        </EditForm>
      </Section>
      {isOperator() && <Ownership {...open} />}
      {!locked && (
        <Section
          title="Delete this app"
          about="It is uninstalled everywhere, and its tool prefix is never used again."
          actions={
            <Confirm
              label="Delete"
              look="danger"
              title="Delete this app?"
              action={() => api('DELETE', route)}
              after={() => location.assign('#/apps')}
            >
              Its installations, grants and tokens end. This cannot be undone.
            </Confirm>
          }
        />
      )}
    </>
  );
}
