//! Why a file cannot be used as certificates.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    NoCertificate,
    PrivateKey,
    KeyStore,
    Request,
    Damaged,
}

impl Refusal {
    /// Completes a sentence that starts with the file's name.
    pub fn cause(self) -> &'static str {
        match self {
            Self::NoCertificate => "holds no certificate",
            Self::PrivateKey => "holds a private key",
            Self::KeyStore => "is a PKCS#12 store, which can hold a private key",
            Self::Request => "holds a signing request, not a certificate",
            Self::Damaged => "holds a certificate that is damaged or cut short",
        }
    }

    pub fn cure(self) -> &'static str {
        match self {
            Self::NoCertificate | Self::Request => "use the CA's certificate, as PEM, DER or PKCS#7",
            Self::PrivateKey => "keep only the certificates: openssl storeutl -certs FILE",
            Self::KeyStore => "export only the certificates: openssl pkcs12 -nokeys -in FILE",
            Self::Damaged => "export it again",
        }
    }
}
