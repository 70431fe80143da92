import{createRequire as __cr}from'node:module';const require=__cr(import.meta.url);
var shellQuote=text=>`'${text.replaceAll("'",String.raw`'\''`)}'`;export{shellQuote};
