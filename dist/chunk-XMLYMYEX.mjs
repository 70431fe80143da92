import{createRequire as __cr}from'node:module';const require=__cr(import.meta.url);
var counted=(count,noun)=>`${count} ${noun}${count===1?"":"s"}`,gigabytes=bytes=>`${(bytes/1e9).toFixed(1)} GB`;export{counted,gigabytes};
