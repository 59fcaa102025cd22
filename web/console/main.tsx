import { render } from 'preact';
import { styleSheet } from '../ui/styles.ts';
import apps from './apps/apps.css?inline';
import content from './content.css?inline';
import layout from './layout.css?inline';
import chart from './parts/chart.css?inline';
import form from './parts/form.css?inline';
import table from './parts/table.css?inline';
import { Console } from './shell.tsx';

document.adoptedStyleSheets = [styleSheet(layout, content, apps, form, table, chart)];
render(<Console />, document.body);
