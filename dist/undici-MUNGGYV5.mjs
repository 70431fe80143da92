import{createRequire as __cr}from'node:module';const require=__cr(import.meta.url);
import{require_undici}from"./chunk-2CDODZEV.mjs";import"./chunk-7BMHMQ75.mjs";export default require_undici();
