import{createRequire as __cr}from'node:module';const require=__cr(import.meta.url);
var hasJobFailed=(jobStatus="")=>/^(failure|cancelled)$/i.test(jobStatus.trim());export{hasJobFailed};
