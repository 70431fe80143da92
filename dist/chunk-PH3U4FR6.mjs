import{createRequire as __cr}from'node:module';const require=__cr(import.meta.url);
import{stripVTControlCharacters}from"node:util";var printable=text=>stripVTControlCharacters(text.toWellFormed()).replaceAll(/\r\n?|[\u0085\u2028\u2029]/g,`
`).replaceAll(/[^\P{Cc}\n\t]|[\p{Cf}\uFFFE\uFFFF]/gu,""),inert=text=>printable(text).replaceAll(/^([^\S\n]*):(?=:)/gm,"$1: ").replaceAll("##[","## [");export{printable,inert};
