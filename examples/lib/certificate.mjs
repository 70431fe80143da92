// A self-signed certificate, so that the examples need no cert-manager and no key is ever stored.
// Node reads X.509 but cannot write it; the structure below is that of RFC 5280, section 4.1.
import { generateKeyPairSync, sign, X509Certificate } from 'node:crypto';

const day = 24 * 60 * 60 * 1000;

export function selfSignedCertificate(hostname) {
  const { publicKey, privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const version3 = der(0xa0, integer(2));
  const serialNumber = integer(1);
  const ecdsaWithSha256 = sequence(objectId('2a8648ce3d040302'));
  const commonName = sequence(set(sequence(objectId('550403'), utf8String('example webhook'))));
  const subjectAltName = sequence(objectId('551d11'), octetString(sequence(der(0x82, Buffer.from(hostname)))));
  const signed = sequence(
    version3,
    serialNumber,
    ecdsaWithSha256,
    commonName,
    sequence(utcTime(Date.now() - day), utcTime(Date.now() + 30 * day)),
    commonName,
    publicKey.export({ type: 'spki', format: 'der' }),
    der(0xa3, sequence(subjectAltName)),
  );
  const certificate = sequence(signed, ecdsaWithSha256, bitString(sign('sha256', signed, privateKey)));
  return {
    cert: new X509Certificate(certificate).toString(),
    key: privateKey.export({ type: 'pkcs8', format: 'pem' }),
  };
}

const integer = (value) => der(0x02, Buffer.of(value));
const bitString = (bytes) => der(0x03, Buffer.of(0), bytes);
const octetString = (bytes) => der(0x04, bytes);
const objectId = (hex) => der(0x06, Buffer.from(hex, 'hex'));
const utf8String = (text) => der(0x0c, Buffer.from(text));
const utcTime = (time) => der(0x17, Buffer.from(`${new Date(time).toISOString().replace(/\D/g, '').slice(2, 14)}Z`));
const sequence = (...parts) => der(0x30, ...parts);
const set = (...parts) => der(0x31, ...parts);

function der(tag, ...parts) {
  const content = Buffer.concat(parts);
  const size = content.length;
  const length = size < 0x80 ? [size] : size < 0x100 ? [0x81, size] : [0x82, size >> 8, size & 0xff];
  return Buffer.concat([Buffer.of(tag, ...length), content]);
}
