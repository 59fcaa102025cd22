import { isPair, isScalar, type Node, type Pair, visit } from 'yaml';
import { readYamlDocument } from '../../server/config/yaml-file.ts';

const TEXT_FIELD =
  /^(name|messages(\.(user|assistant))?|expect\.(says|doesNotSay|differsFrom|citations|rubric)(\.matches)?)$/;

/** Such as `expect.says`, whether the field is shared or a case's own. */
function fieldOf(ancestors: readonly unknown[]): string {
  const keys = ancestors.filter((node): node is Pair<Node> => isPair(node)).map(({ key }) => String(key));
  return keys.join('.').replace(/^cases\./, '');
}

/** A case file's content, with its text as it was typed. YAML alone would make `says: 14.50` look for "14.5". */
export function readCaseYaml(file: string): unknown {
  const document = readYamlDocument(file);
  visit(document, {
    // A field with no value is left out. Deeper down, a null may be a result or an argument.
    Pair(_key, pair, ancestors) {
      const isEmpty = isScalar(pair.value) && pair.value.value === null;
      return isEmpty && !fieldOf([...ancestors, pair]).includes('.') ? visit.REMOVE : undefined;
    },
    Scalar(key, scalar, ancestors) {
      if (key === 'key' || scalar.type !== 'PLAIN') return;
      const field = fieldOf(ancestors);
      if (!TEXT_FIELD.test(field)) return;
      const [word] = /^\S+/.exec(scalar.comment ?? '') ?? [];
      if (word)
        throw new Error(`${field}: YAML reads "#${word}" as a comment. Put the text in quotes, or a space after the #`);
      if (scalar.value !== null) scalar.value = scalar.source;
    },
  });
  return document.toJS({ maxAliasCount: 10_000 });
}
