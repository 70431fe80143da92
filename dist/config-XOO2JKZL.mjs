import{createRequire as __cr}from'node:module';const require=__cr(import.meta.url);
import{KubeConfig,bufferFromFileOrString,findHomeDir,findObject,makeAbsolutePath}from"./chunk-IIBVH637.mjs";import"./chunk-LCJEZCEH.mjs";import"./chunk-2CDODZEV.mjs";import"./chunk-7BMHMQ75.mjs";export{KubeConfig,bufferFromFileOrString,findHomeDir,findObject,makeAbsolutePath};
