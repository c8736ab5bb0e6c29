using System;
using System.Security.Cryptography.X509Certificates;

namespace Haversack
{
    /// <summary>Where the services are, and how to call them. A client takes a copy when it is made.</summary>
    public sealed class HaversackOptions
    {
        /// <summary>The inventory service's HTTP door. An https address turns TLS on.</summary>
        public Uri InventoryUrl { get; set; } = new("http://127.0.0.1:8751");

        /// <summary>The loot service's HTTP door.</summary>
        public Uri LootUrl { get; set; } = new("http://127.0.0.1:8752");

        /// <summary>A bearer token. Without TLS it crosses the network in the clear.</summary>
        public string Token { get; set; } = "";

        /// <summary>The one authority to trust. Null trusts those that the system does, and Mono takes no other.</summary>
        public X509Certificate2? Authority { get; set; }

        /// <summary>For mutual TLS, this client's certificate with its private key. Mono takes none.</summary>
        public X509Certificate2? ClientCertificate { get; set; }

        /// <summary>How long a call is repeated while its outcome is unknown, and how long a mirror waits.</summary>
        public TimeSpan Timeout { get; set; } = TimeSpan.FromSeconds(30);

        /// <summary>How long one attempt may take. It is what finds a connection that died without closing.</summary>
        public TimeSpan AttemptTimeout { get; set; } = TimeSpan.FromSeconds(10);

        /// <summary>Sends transactions on a shared stream, which is faster when many are under way at once.</summary>
        public bool Coalesce { get; set; }

        /// <summary>Reads HAVERSACK_INVENTORY_URL, HAVERSACK_LOOT_URL, HAVERSACK_TOKEN and HAVERSACK_CA_FILE.</summary>
        public static HaversackOptions FromEnvironment()
        {
            var options = new HaversackOptions { Token = Variable("TOKEN") ?? "" };
            options.InventoryUrl = Url("INVENTORY_URL") ?? options.InventoryUrl;
            options.LootUrl = Url("LOOT_URL") ?? options.LootUrl;
            options.Authority = Variable("CA_FILE") is { } path ? new X509Certificate2(path) : null;
            return options;
        }

        internal HaversackOptions Copy() => (HaversackOptions)MemberwiseClone();

        private static Uri? Url(string name) =>
            Variable(name) is not { } text ? null
            : Uri.TryCreate(text, UriKind.Absolute, out var url) ? url
            : throw new UriFormatException($"HAVERSACK_{name} must start with http:// or https://, and is {text}");

        private static string? Variable(string name) =>
            Environment.GetEnvironmentVariable("HAVERSACK_" + name)?.Trim() is { Length: > 0 } value ? value : null;
    }
}
