import{createRequire as __cr}from'node:module';const require=__cr(import.meta.url);
import{exportsOf,pathFolders}from"./chunk-B6XWRXBV.mjs";import{requireSession}from"./chunk-7W5VVMC6.mjs";import{shellQuote}from"./chunk-SHU5TX6Y.mjs";var run=(world,_,{clusterName})=>{let session=requireSession(world.env,clusterName),variables=exportsOf(session),values=Object.entries(variables).map(([subject,message])=>({check:"env",subject,outcome:"pass",message}));return Promise.resolve({findings:values,printed:exportLines(variables,pathFolders(session.tools))})};function exportLines(variables,folders){return Object.entries(variables).map(([name,value])=>`export ${name}=${shellQuote(value)}
`).join("")+(folders.length>0?`export PATH=${shellQuote(folders.join(":"))}:"$PATH"
`:"")}export{run,exportLines};
