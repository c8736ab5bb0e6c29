using System.Linq;
using System.Net.Security;
using System.Security.Cryptography.X509Certificates;

namespace Haversack
{
    /// <summary>Checks a certificate against a private authority, which .NET Standard has no setting for.</summary>
    internal static class Trust
    {
        public static bool IsSignedBy(X509Certificate2 authority, X509Certificate? certificate, X509Chain? offered, SslPolicyErrors errors)
        {
            if (certificate is null || (errors & ~SslPolicyErrors.RemoteCertificateChainErrors) != 0)
            {
                return false;
            }
            using var chain = new X509Chain();
            chain.ChainPolicy.RevocationMode = X509RevocationMode.NoCheck;
            chain.ChainPolicy.VerificationFlags = X509VerificationFlags.AllowUnknownCertificateAuthority;
            chain.ChainPolicy.ExtraStore.Add(authority);
            if (offered is not null)
            {
                chain.ChainPolicy.ExtraStore.AddRange(offered.ChainPolicy.ExtraStore);
            }
            using var leaf = new X509Certificate2(certificate);
            return chain.Build(leaf)
                && chain.ChainStatus.All(status => status.Status is X509ChainStatusFlags.NoError or X509ChainStatusFlags.UntrustedRoot)
                && chain.ChainElements[chain.ChainElements.Count - 1].Certificate.RawData.SequenceEqual(authority.RawData);
        }
    }
}
