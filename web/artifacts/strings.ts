/** These stay out of the element's first file. A page translates them like any other string. */
export const ENGLISH = {
  'artifact.download': 'Download',
  'artifact.downloadCsv': 'Download CSV',
  'artifact.rows': 'Rows {first}–{last} of {count}',
  'artifact.noRows': 'No rows',
  'artifact.previous': 'Previous rows',
  'artifact.next': 'Next rows',
  'artifact.data': 'Data',
  'artifact.other': 'Other',
  'artifact.chart': 'Chart: {title}. Its numbers are under Data.',
};

export type ArtifactStringName = keyof typeof ENGLISH;

export type Translate = (name: ArtifactStringName, values?: Record<string, string | number>) => string;
