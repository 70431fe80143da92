import { render } from 'preact';
import type { PageData } from '../page-data.ts';
import { unpack } from './records.ts';
import { Report } from './report.tsx';

const textOf = (id: string): string => document.getElementById(id)?.textContent ?? '';

const data = JSON.parse(textOf('data')) as PageData;
const unpacking = unpack(textOf('records'));
document.title = `${data.title} · kindguard`;
document.body.replaceChildren();
render(<Report data={data} unpacking={unpacking} />, document.body);
