import{createRequire as __cr}from'node:module';const require=__cr(import.meta.url);
var firstLine=text=>text.split(`
`,1).join(),lastLines=(text,count)=>text.split(`
`).slice(-count).join(`
`),shortened=(text,limit)=>text.length<=limit?text:`${text.slice(0,limit-1).toWellFormed()}\u2026`,counted=(count,noun)=>`${count} ${noun}${count===1?"":"s"}`,megabytes=bytes=>`${Math.round(bytes/1e6)} MB`,gigabytes=bytes=>`${(bytes/1e9).toFixed(1)} GB`,shellQuote=text=>`'${text.replaceAll("'",String.raw`'\''`)}'`,oneLine=(text,limit)=>shortened(text.replaceAll(/\s+/g," ").trim(),limit),times=count=>count===1?"once":count===2?"twice":`${count} times`,listed=(items,most=3)=>items.slice(0,most).join(
", ")+(items.length>most?` and ${items.length-most} more`:"");export{firstLine,lastLines,shortened,counted,megabytes,gigabytes,shellQuote,oneLine,times,listed};
