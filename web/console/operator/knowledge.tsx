import { useState } from 'preact/hooks';
import type { Article, ArticleSummary, Passage, SearchResult } from '../../../src/tools/knowledge/article.ts';
import { Button } from '../../ui/controls.tsx';
import { Link } from '../../ui/link.tsx';
import { Verbatim } from '../../ui/verbatim.tsx';
import { api, path } from '../api.ts';
import { useData } from '../data.ts';
import { count } from '../format.ts';
import { Confirm, Dialog } from '../parts/dialog.tsx';
import { Code, DefinitionList, Time } from '../parts/facts.tsx';
import { Field, Form } from '../parts/form.tsx';
import { Loaded, Page, Section } from '../parts/page.tsx';
import { List } from '../parts/table.tsx';

const EXCERPT_CHARS = 400;

/** The path that the articles are under: a tenant's, or none for those of every tenant. */
interface Owner {
  route: string;
}

function AddArticle({ route, after }: Owner & { after(): void }) {
  // Made here and not from the title, so that adding never replaces an article, and trying again adds no second one.
  const newId = () => `console-${Date.now().toString(36)}${Math.random().toString(36).slice(2, 6)}`;
  const [id, setId] = useState(newId);
  return (
    <Dialog label="Add article" look="primary" title="Add an article" onClose={() => setId(newId())}>
      {(close) => (
        <Form
          submit="Add"
          extraActions={<Button onClick={close}>Cancel</Button>}
          onSubmit={({ title, url, text }) =>
            api('PUT', route + path`/knowledge/${id}`, { title, url: url?.trim() || null, text })
              .then(close)
              .then(after)
          }
        >
          <Field label="Title" name="title" required maxLength={200} />
          <Field label="URL" name="url" hint="Where people can read it. Citations link there." />
          <Field label="Text" name="text" required rows={10} hint="Markdown. It is split at its headings." />
        </Form>
      )}
    </Dialog>
  );
}

function ArticleText({ route }: Owner) {
  return (
    <Loaded data={useData<Article>(route)}>
      {({ title, url, text }) => (
        <DefinitionList
          of={{
            Title: <Verbatim text={title} />,
            URL: url && <Link href={url}>{url}</Link>,
            Text: <Verbatim text={text} />,
          }}
        />
      )}
    </Loaded>
  );
}

function Found({ title, url, text }: Passage) {
  const name = <Verbatim text={title} />;
  return (
    <li>
      <strong>{url ? <Link href={url}>{name}</Link> : name}</strong>
      <p class="muted">
        <Verbatim text={text.slice(0, EXCERPT_CHARS).replace(/\s+/g, ' ') + (text.length > EXCERPT_CHARS ? '…' : '')} />
      </p>
    </li>
  );
}

function TryQuestion({ route }: Owner) {
  const [passages, setPassages] = useState<Passage[]>();
  async function search({ query }: Record<string, string>) {
    setPassages(undefined);
    setPassages((await api<SearchResult>('POST', `${route}/knowledge-searches`, { query })).passages);
  }
  return (
    <Section title="Try a question" about="See which passages the assistant would be given.">
      <Form submit="Search" done="" onSubmit={search}>
        <Field label="Question" name="query" type="search" required />
      </Form>
      <div role="status" hidden={!passages}>
        {passages?.length === 0 && <p class="empty">Nothing matched. The assistant would be told to say so.</p>}
        <ol class="stack">
          {passages?.map((passage) => (
            <Found key={passage.ref} {...passage} />
          ))}
        </ol>
      </div>
    </Section>
  );
}

export function Knowledge({ route }: Owner) {
  const [added, setAdded] = useState(0);
  const routeOf = ({ id }: ArticleSummary) => route + path`/knowledge/${id}`;
  const open = (article: ArticleSummary) => (
    <Dialog look="link" label={<Verbatim text={article.title} />} title="Article">
      {() => <ArticleText route={routeOf(article)} />}
    </Dialog>
  );
  const remove = (article: ArticleSummary, reload: () => void) => (
    <Confirm
      label="Delete"
      title="Delete this article?"
      look="danger"
      action={() => api('DELETE', routeOf(article)).finally(reload)}
    >
      The assistant no longer finds <Verbatim text={article.title} />.
    </Confirm>
  );
  return (
    <>
      <TryQuestion route={route} />
      <Section title="Articles" actions={<AddArticle route={route} after={() => setAdded((count) => count + 1)} />}>
        <List<ArticleSummary>
          key={added}
          route={`${route}/knowledge`}
          empty="There are no articles yet. Add one here, or a whole folder with “turnpike knowledge sync”."
          columns={(reload) => [
            ['Article', open, 'wide'],
            ['ID', ({ id }) => <Code text={id} />],
            ['Passages', ({ passages }) => count(passages), 'number'],
            ['Updated', ({ updated_at }) => <Time at={updated_at} />],
            ['Actions', (article) => remove(article, reload), 'actions'],
          ]}
        />
      </Section>
    </>
  );
}

export function KnowledgePage() {
  return (
    <Page title="Knowledge" about="Every tenant’s assistant searches and cites these. A tenant’s own are on its page.">
      <Knowledge route="" />
    </Page>
  );
}
