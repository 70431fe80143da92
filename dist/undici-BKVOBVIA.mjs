import{createRequire as __cr}from'node:module';const require=__cr(import.meta.url);
import{require_undici}from"./chunk-4UN2RJW6.mjs";import"./chunk-VPTU4HWX.mjs";export default require_undici();
