import trustme
from cryptography.hazmat.primitives import serialization


def write_certificates(folder):
    """ca.pem, and a key with its certificate in server.pem and in client.pem."""
    authority = trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    for name in ("server", "client"):
        issued = authority.issue_cert("127.0.0.1")
        key = serialization.load_pem_private_key(issued.private_key_pem.bytes(), None)
        # Kafka reads only PKCS#8 keys.
        pkcs8 = key.private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.PKCS8,
            serialization.NoEncryption(),
        )
        (folder / f"{name}.pem").write_bytes(pkcs8 + issued.cert_chain_pems[0].bytes())
