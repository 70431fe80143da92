import { render } from 'preact';
import type { PageData } from '../page-data.ts';
import { Report } from './report.tsx';

const data = JSON.parse(document.getElementById('data')?.textContent ?? '') as PageData;
document.title = `${data.title} · kindguard`;
document.body.replaceChildren();
render(<Report {...data} />, document.body);
