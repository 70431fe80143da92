import{createRequire as __cr}from'node:module';const require=__cr(import.meta.url);
var seeManual=anchor=>`See docs/troubleshooting.md#${anchor} in kindguard's repository.`;export{seeManual};
