import{createRequire as __cr}from'node:module';const require=__cr(import.meta.url);
import{appendFileSync,readFileSync}from"node:fs";import{join}from"node:path";var fileOf=({folder})=>join(folder,"applied.jsonl");function noteApplied(session,objects){try{appendFileSync(fileOf(session),objects.map(each=>`${JSON.stringify(each)}
`).join(""),{mode:384})}catch{return}}function readApplied(session){try{return readFileSync(fileOf(session),"utf8").split(`
`).slice(0,-1).map(line=>JSON.parse(line))}catch{return[]}}export{noteApplied,readApplied};
