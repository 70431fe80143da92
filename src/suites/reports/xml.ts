import { Parser } from 'htmlparser2';

export interface Element {
  name: string;
  attributes: Partial<Record<string, string>>;
  children: Element[];
  text: string;
  /** The file ends before its end tag. */
  isCutShort: boolean;
}

export const deepestXml = 100;

/** The root. The parser takes what tools really write, such as colours and half a file, and expands no entity of a DTD. */
export function parseXml(text: string): Element | undefined {
  const top: Element = { name: '', attributes: {}, children: [], text: '', isCutShort: false };
  const open = [top];
  let isAtEnd = false;
  const parser = new Parser(
    {
      onopentag(name, attributes) {
        const element = { name, attributes, children: [], text: '', isCutShort: false };
        open.at(-1)?.children.push(element);
        if (open.push(element) > deepestXml) throw new Error(`it is nested deeper than the limit of ${deepestXml}`);
      },
      ontext(more) {
        (open.at(-1) ?? top).text += more;
      },
      onclosetag() {
        if (open.length > 1) (open.pop() ?? top).isCutShort = isAtEnd;
      },
    },
    { xmlMode: true },
  );
  parser.write(text);
  isAtEnd = true;
  parser.end();
  return top.children[0];
}

export const childrenOf = ({ children }: Element, ...names: string[]): Element[] =>
  children.filter(({ name }) => names.includes(name));

/** Of an element that the file ends in, the last word may be half a credential. */
export const textOf = (element: Element | undefined): string =>
  element?.isCutShort ? `${element.text.slice(0, Math.max(0, element.text.search(/\s\S*$/)))}…` : (element?.text ?? '');
